"""Backup branches: the work tree as it was before a pass. Making one touches neither the user's branch nor index."""

import asyncio
import time

from ralph.errors import UsageError
from ralph.text import one_line
from ralph.workspace.commits import make_commit
from ralph.workspace.git import Git
from ralph.workspace.workspace import Workspace

PREFIX = "ralph-backup-loop-"


def list_backups(git: Git) -> list[str]:
    """The newest first."""
    names = git("for-each-ref", "--format=%(refname:lstrip=2)", f"refs/heads/{PREFIX}*").split()
    return sorted(names, key=lambda name: [part.zfill(12) for part in reversed(name.split("-"))], reverse=True)


async def back_up(workspace: Workspace, iteration: int, prefix: str = PREFIX) -> str:
    git, name = workspace.git, f"{prefix}{iteration}-{int(time.time())}"
    head, _ = await asyncio.to_thread(git.head)
    commit = await make_commit(workspace, await workspace.current(), [head], f"Backup before iteration {iteration}")
    await asyncio.to_thread(git, "update-ref", f"refs/heads/{name}", commit)
    return name


async def roll_back(workspace: Workspace, name: str) -> str | None:
    """Check out a backup. Returns the branch that keeps what was uncommitted, if anything was."""
    git = workspace.git
    if name not in list_backups(git):
        raise UsageError(f"There is no backup {one_line(name)}. `ralph run --rollback` lists them.")
    _, committed = git.head()
    kept = await back_up(workspace, 0, "ralph-before-rollback-") if await workspace.snapshot() != committed else None
    await workspace.snapshots.restore(f"refs/heads/{name}")
    git("symbolic-ref", "HEAD", f"refs/heads/{name}")
    git("read-tree", "HEAD")
    return kept
