"""Facts about sandboxes, for the commands that report on them and remove them."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ralph.errors import UsageError
from ralph.journal.status import Status
from ralph.text import count
from ralph.workspace import lifecycle, loop_files
from ralph.workspace.git import Git, split
from ralph.workspace.litter import is_litter
from ralph.workspace.repository import Repository
from ralph.workspace.sandbox import Sandbox, hold, is_running, list_sandboxes, sandboxes_folder


@dataclass(frozen=True)
class Overview:
    name: str
    path: Path
    branch: str
    base: str
    state: str
    """`missing`, `running`, `changed` since a clean review, `merged`, `new`, or how the last run ended."""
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


def _graph(git: Git, tips: Sequence[str], base: str) -> dict[str, list[str]]:
    lines = git.maybe("rev-list", "--parents", "--end-of-options", *tips, f"^{base}", "--") or ""
    return {commit: parents for commit, *parents in map(str.split, lines.splitlines())}


def _overview(sandbox: Sandbox, commit: str, tree: str, graph: dict[str, list[str]], read_files: bool) -> Overview:
    reached, pending = set(), [commit]
    while pending:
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
    elif state == "running":
        state = "interrupted"
    elif state == "clean" and (dirty or tree != status.clean_tree):
        state = "changed"
    elif state == "clean" and not reached:
        state = "merged"
    return Overview(sandbox.name, sandbox.path, sandbox.branch, sandbox.base, state, len(reached), dirty, status)


def uncommitted(sandbox: Sandbox) -> list[str]:
    git = sandbox.git
    command = ("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=dirty")
    entries = split(git(*command, env=git.without_filters()))
    local = tuple(f"{path}/" for path in (*sandbox.local, *loop_files.NAMES))
    return [e[3:] for e in entries if e[0] != "?" or not (f"{e[3:]}/".startswith(local) or is_litter(e[3:]))]


def disk_usage(path: Path) -> int:
    """Bytes, with a hard-linked file counted once."""
    entries = (
        os.lstat(os.path.join(folder, name)) for folder, folders, files in os.walk(path) for name in folders + files
    )
    return sum({entry.st_ino: entry.st_blocks * 512 for entry in entries}.values())


def remove_sandbox(sandbox: Sandbox, *, keep_branch: bool = False, force: bool = False) -> None:
    """Refuses to lose uncommitted or unmerged work unless `force` is set."""
    # A branch that was there before the sandbox is the user's.
    keep_branch = keep_branch or not sandbox.owns_branch
    with hold(sandbox.repository, sandbox.run_folder), hold(sandbox.repository, sandbox.path):
        if not force and (loss := _loss(sandbox, keep_branch)):
            raise UsageError(f"{sandbox.name} has {loss}, or pass --force to discard that.")
        lifecycle.delete(sandbox, keep_branch=keep_branch)


def _loss(sandbox: Sandbox, keep_branch: bool) -> str | None:
    git = sandbox.git if sandbox.exists else sandbox.repository.git
    if sandbox.path.exists() and sandbox.directory and not sandbox.exists:
        return "files that git no longer knows. Move them"
    if sandbox.exists and (files := uncommitted(sandbox)):
        return f"{count(len(files), 'uncommitted file')}. Commit them"
    tips = ["HEAD"] if sandbox.exists and not git.branch() else []
    tips += [] if keep_branch or not git.resolve(f"refs/heads/{sandbox.branch}") else [f"refs/heads/{sandbox.branch}"]
    elsewhere = ("--not", *(() if keep_branch else (f"--exclude={sandbox.branch}",)), "--branches", "--tags")
    known = git.resolve(sandbox.base)
    if tips and (lost := int(git("rev-list", "--count", *tips, *elsewhere, *([known] if known else []), "--"))):
        return f"{count(lost, 'unmerged commit')}. Run `sandbox merge {sandbox.name}`, pass --keep-branch"
    return None


def orphans(repository: Repository) -> list[Sandbox]:
    """Worktrees in the sandboxes' folder, and `sandbox/` branches, that have no record."""
    known, worktrees = list_sandboxes(repository), repository.worktrees()
    folder, base = sandboxes_folder(repository).resolve(), repository.git.branch() or "HEAD"
    paths, branches = {sandbox.path for sandbox in known}, {sandbox.branch for sandbox in known}
    found = []
    for pointer in repository.common.glob("worktrees/*/gitdir"):
        path = (pointer.parent / os.fsdecode(pointer.read_bytes()).strip()).resolve().parent
        if path.parent == folder and path not in paths and path != repository.git.root:
            branch = worktrees.get(path) or ""
            found.append(
                Sandbox(repository, path.name, path, branch, base, pointer.parent, branch.startswith("sandbox/"))
            )
    for branch in repository.git("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads/sandbox/").splitlines():
        name = branch.removeprefix("sandbox/").replace("/", "-")
        if (
            branch not in {*branches, *worktrees.values()}
            and folder / name not in paths
            and not (folder / name).exists()
        ):
            found.append(Sandbox(repository, name, folder / name, branch, base))
    return found
