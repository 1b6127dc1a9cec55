"""The runs of a checkout, for commands that only look at them."""

import os
from dataclasses import replace
from pathlib import Path

from ralph.journal.status import FILE, Status
from ralph.text import digest
from ralph.workspace.repository import Repository

SESSION = "session.json"


def checkout_run(root: Path, work: str, branch: str | None = "") -> str:
    return f"@{work}-{digest(root, branch)[:8]}"


def checkout_runs(repository: Repository) -> list[Path]:
    """The folders of this checkout's plans, lists, prompts and goals, the latest first."""
    return latest_runs(repository, checkout_run(repository.git.root, "*"))


def latest_runs(repository: Repository, pattern: str = "*") -> list[Path]:
    files = (file for name in ("journal.jsonl", FILE) for file in repository.run_folder("").glob(f"{pattern}/{name}"))
    return list(dict.fromkeys(file.parent for file in sorted(files, key=lambda file: -file.stat().st_mtime)))


def current_status(folder: Path) -> Status:
    """A run that was killed could not say so."""
    status = Status.load(folder)
    try:
        if status.state == "running":
            os.kill(status.pid, 0)
    except OSError:
        return replace(status, state="interrupted")
    return status
