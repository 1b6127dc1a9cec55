"""Making and removing a sandbox's worktree and branch."""

import os
import shutil
import time
from contextlib import suppress
from pathlib import Path

from ralph import storage
from ralph.errors import UsageError
from ralph.text import one_line
from ralph.workspace import loop_files
from ralph.workspace.caches import own_cache
from ralph.workspace.git import Git
from ralph.workspace.repository import Repository
from ralph.workspace.sandbox import Sandbox, check_name, hold, lookup, marker_of, sandboxes_folder


def plan_sandbox(repository: Repository, name: str, base: str | None, branch: str | None) -> Sandbox:
    """The sandbox that these arguments describe, checked but not yet made."""
    git, head = repository.git, repository.require_commit()
    branch = branch or f"sandbox/{check_name(name)}"
    current = lookup(repository)
    base = base or (current.base if current else git.branch()) or head
    path = sandboxes_folder(repository) / check_name(name)
    if branch.startswith("-") or git.maybe("check-ref-format", f"refs/heads/{branch}") is None:
        raise UsageError(f"{one_line(repr(branch))} cannot name a branch. Choose another with --branch.")
    base = _lasting_name(git, base, branch)
    if checkout := next((where for where, name in repository.worktrees().items() if name == branch), None):
        raise UsageError(f"The branch {branch} is checked out in {checkout}. Choose another with --branch.")
    if "/" in branch and git.resolve(f"refs/heads/{branch.partition('/')[0]}"):
        raise UsageError(f"Git cannot have {branch} beside {branch.partition('/')[0]}. Choose another with --branch.")
    if not os.access(path.parent if path.parent.exists() else path.parent.parent, os.W_OK):
        raise UsageError(f"Cannot write {path.parent}. Create it as yours, or work in this checkout with the name `.`")
    if os.path.lexists(path):
        raise UsageError(f"{path} exists but is not a sandbox that Ralph knows. Move it, or choose another name.")
    owned = not git.resolve(f"refs/heads/{branch}")
    return Sandbox(repository, name, path.parent.resolve() / name, branch, base, owns_branch=owned, created=time.time())


def with_base(sandbox: Sandbox, base: str) -> Sandbox:
    """Another base is taken only in place of one that is gone, as after a rename or a merge."""
    git = sandbox.repository.git
    if not (present := git.resolve(sandbox.base)):
        with hold(sandbox.repository, sandbox.path):
            return sandbox.saved(base=_lasting_name(git, base, sandbox.branch))
    if git.resolve(base) != present:
        raise UsageError(f"{sandbox.name} is based on {sandbox.base}, not {one_line(base)}. Drop --base or the name.")
    return sandbox


def _lasting_name(git: Git, base: str, branch: str) -> str:
    """A branch's name, or else the commit, since a revision such as HEAD~2 moves."""
    if not (commit := git.resolve(base)):
        raise UsageError(f"There is no branch or commit {one_line(base)}. Fetch it, or name another with --base.")
    full = git.maybe("rev-parse", "--symbolic-full-name", "--verify", "--end-of-options", base) or ""
    if full == f"refs/heads/{branch}":
        raise UsageError(f"The branch {branch} is the base. Choose another with --branch or --base.")
    return full.split("/", 2)[2] if full.startswith(("refs/heads/", "refs/remotes/")) else commit


def add_worktree(sandbox: Sandbox) -> Sandbox:
    """The record comes first, so that the next command knows a half-made worktree for what it is."""
    repository = sandbox.repository
    with hold(repository, sandbox.path):
        if (known := lookup(repository, sandbox.name)) and known.directory:
            return known
        sandbox.saved()
        try:
            with storage.locked(repository.state / "worktrees.lock"):
                _remove_worktree(sandbox)
                loop_files.exclude_from_git(repository.common)
                if not repository.git.resolve(f"refs/heads/{sandbox.branch}"):
                    repository.git("branch", "--no-track", sandbox.branch, sandbox.base)
                repository.git("worktree", "add", "--quiet", "--no-checkout", str(sandbox.path), sandbox.branch)
            directory = Path(Git(sandbox.path)("rev-parse", "--absolute-git-dir"))
            Git(sandbox.path, directory)("reset", "--quiet", "--hard", "--no-recurse-submodules")
        except Exception:
            delete(sandbox, keep_branch=not sandbox.owns_branch)
            raise
        return sandbox.saved(directory=directory)


def delete(sandbox: Sandbox, *, keep_branch: bool) -> None:
    """Without asking whether anything would be lost."""
    git = Git(sandbox.repository.main, sandbox.repository.common)
    with storage.locked(sandbox.repository.state / "worktrees.lock"):
        _remove_worktree(sandbox)
        if not keep_branch and git.resolve(f"refs/heads/{sandbox.branch}"):
            git("branch", "--quiet", "-D", sandbox.branch)
    for folder in (sandbox.run_folder, own_cache(marker_of(sandbox.path))):
        with suppress(OSError):
            storage.remove_folder(folder)
    sandbox.record.unlink(missing_ok=True)
    with suppress(OSError):
        sandbox.path.parent.rmdir()


def discard_unused(sandbox: Sandbox) -> None:
    """Remove one that never became ready, unless another command has taken it over."""
    with suppress(UsageError), hold(sandbox.repository, sandbox.path):
        if (known := lookup(sandbox.repository, sandbox.name)) and not known.ready:
            delete(sandbox, keep_branch=not sandbox.owns_branch)


def _remove_worktree(sandbox: Sandbox) -> None:
    # By hand: `git worktree remove` refuses one that is half made, and `prune` would take the user's too.
    storage.remove_folder(sandbox.path)
    for directory, path in sandbox.repository.worktree_directories().items():
        if path == sandbox.path:
            shutil.rmtree(directory)
