"""Facts about sandboxes, for the commands that report on them."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ralph.journal.status import Status
from ralph.workspace import loop_files
from ralph.workspace.git import Git
from ralph.workspace.litter import is_litter
from ralph.workspace.sandbox import Sandbox, is_running

Graph = dict[str, list[str]]
"""The parents of each commit that a base lacks."""


@dataclass(frozen=True)
class Overview:
    name: str
    path: Path
    branch: str
    base: str
    state: str
    """`missing`, `running`, `base gone`, `changed` since a clean review, `merged`, `new`, or how the last run ended."""
    commits: int
    """Those that the base lacks."""
    uncommitted: int | None
    """Files. None where the work tree was not read."""
    status: Status


def overviews(sandboxes: Sequence[Sandbox], *, read_files: bool = False) -> list[Overview]:
    """Two git commands and one a base, however many sandboxes there are, unless `read_files` is set."""
    if not sandboxes:
        return []
    git = sandboxes[0].repository.git
    listed = git("for-each-ref", "--format=%(refname:lstrip=2) %(objectname) %(tree)", "refs/heads")
    tips = {name: (commit, tree) for name, commit, tree in map(str.split, listed.splitlines())}
    ahead = {
        base: _graph(git, [tips[s.branch][0] for s in sandboxes if s.base == base and s.branch in tips], base)
        for base in {sandbox.base for sandbox in sandboxes}
    }
    return [_overview(s, *tips.get(s.branch, ("", "")), ahead[s.base], read_files) for s in sandboxes]


def _graph(git: Git, tips: Sequence[str], base: str) -> Graph | None:
    """None if the base is gone."""
    lines = git.maybe("rev-list", "--parents", "--end-of-options", *tips, f"^{base}", "--")
    return None if lines is None else {commit: parents for commit, *parents in map(str.split, lines.splitlines())}


def _overview(sandbox: Sandbox, commit: str, tree: str, graph: Graph | None, read_files: bool) -> Overview:
    reached, pending = set(), [commit]
    while graph and pending:
        if (commit := pending.pop()) in graph and commit not in reached:
            reached.add(commit)
            pending += graph[commit]
    status = Status.load(sandbox.run_folder)
    dirty = len(uncommitted(sandbox)) if read_files and sandbox.exists else None
    state = status.state
    if not sandbox.exists:
        state = "missing"
    elif is_running(sandbox):
        state = "running"
    elif graph is None:
        state = "base gone"
    elif state == "running":
        state = "interrupted"
    elif state == "clean" and (dirty or tree != status.clean_tree):
        state = "changed"
    elif state == "clean" and not reached:
        state = "merged"
    return Overview(sandbox.name, sandbox.path, sandbox.branch, sandbox.base, state, len(reached), dirty, status)


def uncommitted(sandbox: Sandbox) -> list[str]:
    local = {*sandbox.local, *loop_files.NAMES}

    def is_work(path: str) -> bool:
        return local.isdisjoint((path, path.partition("/")[0])) and not is_litter(path)

    return [path for code, path in sandbox.git.status() if code != "??" or is_work(path)]


def disk_usage(path: Path) -> int:
    """Bytes, with a hard-linked file counted once."""
    entries = (
        os.lstat(os.path.join(folder, name)) for folder, folders, files in os.walk(path) for name in folders + files
    )
    return sum({entry.st_ino: entry.st_blocks * 512 for entry in entries}.values())
