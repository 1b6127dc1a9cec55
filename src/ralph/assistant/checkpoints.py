"""A checkpoint is a snapshot, pinned by a ref, and a place in a session's conversation."""

import re
import time
from dataclasses import dataclass, field

from ralph import storage
from ralph.assistant.sessions import Session
from ralph.errors import UsageError
from ralph.text import one_line


@dataclass(frozen=True)
class Checkpoint:
    number: int
    name: str
    tree: str
    turn: int
    entries: int
    """How many the conversation had."""
    files: tuple[str, ...]
    """Those that had changed since the session began."""
    git_sha: str | None = None
    created: float = field(default_factory=time.time)

    def save(self, session: Session) -> None:
        storage.save(session.folder / "checkpoints" / f"{self.number}_{self.name}" / "checkpoint.json", vars(self))


def check_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w.-]{0,59}", name) or name.isdigit():
        advice = "Use up to 60 letters, digits, dots and dashes, and not digits alone."
        raise UsageError(f"{one_line(repr(name))} cannot name a checkpoint. {advice}")
    return name


def list_checkpoints(session: Session) -> list[Checkpoint]:
    """The latest first."""
    records = filter(None, map(storage.load, session.folder.glob("checkpoints/*/checkpoint.json")))
    found = (Checkpoint(**{**record, "files": tuple(record["files"])}) for record in records)
    return sorted(found, key=lambda checkpoint: -checkpoint.number)


def lookup_checkpoint(session: Session, wanted: str) -> Checkpoint | None:
    """By number, or the latest of that name."""
    return next((each for each in list_checkpoints(session) if wanted in (each.name, str(each.number))), None)
