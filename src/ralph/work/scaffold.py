"""The files of a new project's plan."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from ralph.config.project import ProjectFiles
from ralph.config.prompts import Prompts
from ralph.config.settings import Settings
from ralph.config.sources import resolve
from ralph.errors import UsageError
from ralph.text import one_line, read_text
from ralph.work import places, shelf
from ralph.work.request import check_request

_CONFIG = """\
# Read as data and never run. `ralph doctor --all` lists every setting.
RALPH_REVIEWS=each  # off, end or each
# RALPH_CHECKS="make test"  # without it, the project's test command is detected
# RALPH_MAX_ITERATIONS=100
# RALPH_BUDGET_USD=2.00  # for one pass
# RALPH_MODEL=sonnet
"""


@dataclass(frozen=True)
class Scaffolded:
    work: str
    """The file to edit."""
    created: tuple[str, ...]


def read_idea(source: str) -> str:
    """A file's text, or the words themselves. A lone word that looks like a path is never taken for an idea."""
    is_file = os.path.isfile(source) or re.fullmatch(r"\S*(?:/\S+|\.(?:md|txt|json|rst))", source)
    return check_request(read_text(Path(source)) if is_file else source)


def scaffold(root: Path, given: Settings, *, drafting: bool = False) -> Scaffolded:
    """A project that has other work gets nothing, since two pieces of work would be an error."""
    project = ProjectFiles.in_folder(root)
    folder, prompts = resolve(given, project).settings.dir, Prompts(project)
    plan, blank = f"{folder}/{places.PLAN}", prompts.render("work/new_plan")
    others = [path for _, path in places.candidates(root, folder) if path != plan]
    if drafting and (taken := others or [plan] * (shelf.read(root, plan) not in ("", blank))):
        raise UsageError(f"{one_line(taken[0])} is there already, and is kept. Move it away to draft a new plan.")
    files = {
        plan: blank + "\n",
        f"{folder}/{places.PLAN_PROMPT}": prompts.render("work/new_prompt") + "\n",
        ".ralph/config": _CONFIG,
        f"{folder}/.gitignore": f"logs/\n{places.STATUS}\n",
    }
    missing = () if others else tuple(path for path in files if not os.path.lexists(root / path))
    for path in missing:
        shelf.write(root, path, files[path].encode())
    return Scaffolded(others[0] if others else plan, missing)
