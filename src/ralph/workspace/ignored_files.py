"""What git ignored when a command began stays out of its snapshots, even if an agent rewrites `.gitignore`.

Otherwise a scaffolding tool that replaces that file would get the user's `.env` committed.
"""

from collections.abc import Mapping
from pathlib import Path

from ralph import storage
from ralph.workspace.git import Git
from ralph.workspace.litter import is_litter

FILE = "ignored.json"


def ignored_at_start(git: Git, config: Mapping[str, str], state: Path) -> list[str]:
    """With those of a command that was cut off, whose agent may have changed the rules since."""
    found = {path for code, path in git.status(ignored=True, config=config) if code == "!!" and not is_litter(path)}
    paths = sorted(found.union((storage.load(state / FILE) or {}).get("paths", ())))
    storage.save(state / FILE, {"paths": paths})
    return paths
