"""Removing sandboxes, with nothing lost unless the user says so."""

from pathlib import Path

from ralph.errors import UsageError
from ralph.text import count
from ralph.workspace import lifecycle
from ralph.workspace.git import Git, split
from ralph.workspace.overview import uncommitted
from ralph.workspace.repository import Repository
from ralph.workspace.sandbox import Sandbox, hold, list_sandboxes, sandboxes_folder
from ralph.workspace.unversioned import set_aside


def remove_sandbox(sandbox: Sandbox, *, keep_branch: bool = False, force: bool = False) -> Path | None:
    """Without `force` it refuses to lose uncommitted or unmerged work, and returns where it put any ignored files."""
    # A branch that was there before the sandbox is the user's.
    keep_branch = keep_branch or not sandbox.owns_branch
    with hold(sandbox.repository, sandbox.run_folder), hold(sandbox.repository, sandbox.path):
        if not force and (loss := _loss(sandbox, keep_branch)):
            raise UsageError(f"{sandbox.name} has {loss}, or pass --force to discard that.")
        aside = None if force else set_aside(sandbox)
        lifecycle.delete(sandbox, keep_branch=keep_branch)
    return aside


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
    tips = [tip for tip in tips if not (known and _is_squashed_into(git, known, tip))]
    if tips and (lost := int(git("rev-list", "--count", *tips, *elsewhere, *([known] if known else []), "--"))):
        return f"{count(lost, 'unmerged commit')}. Run `sandbox merge {sandbox.name}`, pass --keep-branch"
    return None


def _is_squashed_into(git: Git, base: str, tip: str) -> bool:
    """Every file that `tip` changed is the same in the base, as after a squash or a rebase there."""

    def paths(old: str) -> set[str]:
        return set(split(git("diff-tree", "-r", "-z", "--no-renames", "--name-only", old, tip, "--")))

    fork = git.maybe("merge-base", base, tip)
    return bool(fork and (changed := paths(fork)) and changed.isdisjoint(paths(base)))


def orphans(repository: Repository) -> list[Sandbox]:
    """Worktrees in the sandboxes' folder, and `sandbox/` branches, that have no record."""
    known, worktrees = list_sandboxes(repository), repository.worktrees()
    folder, base = sandboxes_folder(repository).resolve(), repository.git.branch() or "HEAD"
    paths, branches = {sandbox.path for sandbox in known}, {sandbox.branch for sandbox in known}
    found = []
    for directory, path in repository.worktree_directories().items():
        if path.parent == folder and path not in paths and path != repository.git.root:
            branch = worktrees.get(path) or ""
            found.append(Sandbox(repository, path.name, path, branch, base, directory, branch.startswith("sandbox/")))
    for branch in repository.git("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads/sandbox/").splitlines():
        name = branch.removeprefix("sandbox/").replace("/", "-")
        if (
            branch not in {*branches, *worktrees.values()}
            and folder / name not in paths
            and not (folder / name).exists()
        ):
            found.append(Sandbox(repository, name, folder / name, branch, base))
    return found
