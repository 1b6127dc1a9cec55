"""The project's files that steer a run, read once so that nothing an agent does later changes them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from ralph.errors import UsageError
from ralph.text import read_text

PROMPTS = ".ralph/prompts"
RULES = (".ralph.toml", ".ralphrc", ".ralph/config", PROMPTS)
INSTRUCTIONS = ("AGENTS.md", "CLAUDE.md")


@dataclass(frozen=True)
class ProjectFiles:
    texts: Mapping[str, str] = field(default_factory=dict)
    """By path from the project's root."""

    @classmethod
    def in_folder(cls, root: Path) -> "ProjectFiles":
        paths = [*(root / name for name in RULES + INSTRUCTIONS), *(root / PROMPTS).rglob("*.j2")]
        return cls({str(path.relative_to(root)): _read(path, root) for path in paths if path.is_file()})

    @property
    def instructions(self) -> str:
        return next((self.texts[name].strip() for name in INSTRUCTIONS if name in self.texts), "")


def _read(path: Path, root: Path) -> str:
    if not path.resolve().is_relative_to(root.resolve()):
        raise UsageError(f"{path} is a link out of the project, which could leak that file. Copy it in instead.")
    return read_text(path)
