"""Clearing what a killed command left: its processes and git's lock files."""

import os
from contextlib import suppress
from pathlib import Path

import psutil

from ralph.workspace.git import Git
from ralph.workspace.isolation import MARKER


def end_orphans(marker: str) -> None:
    """Supervisors end their commands when Ralph dies. This is for those that were killed too, or are still at it."""
    orphans = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.pid != os.getpid() and process.environ().get(MARKER) == marker:
                orphans += [process, *process.children(recursive=True)]
    for orphan in orphans:
        with suppress(psutil.Error):
            orphan.kill()


def clear_git_locks(git: Git, common: Path) -> None:
    assert git.directory
    locks = [git.directory / "index.lock", git.directory / "HEAD.lock", common / f"refs/heads/{git.branch()}.lock"]
    # Git does not hold its locks open, so only the absence of any git process shows that one is stale.
    if any(lock.exists() for lock in locks) and not psutil.wait_procs(_gits_in(git.root), timeout=2)[1]:
        for lock in locks:
            lock.unlink(missing_ok=True)


def _gits_in(root: Path) -> list[psutil.Process]:
    found = psutil.process_iter(["name", "cwd"])
    return [p for p in found if p.info["name"] == "git" and Path(p.info["cwd"] or "/").is_relative_to(root)]
