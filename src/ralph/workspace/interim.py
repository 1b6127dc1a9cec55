"""Telling the user's edits from an agent's, when a command was cut off before it could commit in a checkout."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ralph.workspace import diffs
from ralph.workspace.commits import apply_change
from ralph.workspace.trees import graft
from ralph.workspace.workspace import Workspace


@contextmanager
def stamp_at_exit(stamp: Path) -> Iterator[None]:
    """Makes `stamp` at the instant that this process ends, even by `kill -9`, which closes the pipe."""
    stamp.unlink(missing_ok=True)
    argv, quiet = ["/bin/sh", "-c", 'read _; : > "$0"', str(stamp)], subprocess.DEVNULL
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, env={}, start_new_session=True):
        yield


def as_left(workspace: Workspace, began: str, now: str, stamp: Path) -> str:
    """The best guess at what a killed pass left: `now`, without the files that were touched after its death."""
    if not stamp.exists():
        return now
    died, git = stamp.stat().st_mtime_ns, workspace.git
    later = [change.path for change in diffs.changes(git, began, now) if _touched(git.root / change.path) > died]
    return graft(git, now, began, later, workspace.scratch / "interim") if later else now


def _touched(path: Path) -> int:
    """A deletion shows in the time of its folder."""
    return next(place for place in (path, *path.parents) if os.path.lexists(place)).lstat().st_ctime_ns


def with_users_edits(workspace: Workspace, began: str, left: str, now: str) -> str:
    """`began`, as if the edits from `left` to `now` had been there from the start."""
    git, index = workspace.git, workspace.scratch / "interim"
    edited = {change.path for change in diffs.changes(git, left, now)}
    shared = sorted(edited.intersection(change.path for change in diffs.changes(git, began, left)))
    tree = graft(git, began, now, sorted(edited.difference(shared)), index)
    if inseparable := [path for path in shared if not apply_change(git, index, left, now, path)]:
        return graft(git, git("write-tree", env={"GIT_INDEX_FILE": str(index)}), now, inseparable, index)
    return git("write-tree", env={"GIT_INDEX_FILE": str(index)}) if shared else tree
