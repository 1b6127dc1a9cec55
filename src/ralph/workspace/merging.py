"""Between a sandbox and its base: `sync` takes the base's commits in, and `merge` gives the work back."""

import asyncio
from collections.abc import Sequence

from ralph import storage
from ralph.config.options.loop import Check
from ralph.errors import Stop, UsageError
from ralph.outcome import Outcome
from ralph.text import clip, one_line
from ralph.workspace.checks import run_checks
from ralph.workspace.commits import commit_work, make_commit
from ralph.workspace.git import Git, GitError, split
from ralph.workspace.sandbox import Sandbox
from ralph.workspace.workspace import Workspace

# Nothing is committed with this identity; git asks for one before it starts a merge.
_ANYONE = {"GIT_COMMITTER_NAME": "Ralph", "GIT_COMMITTER_EMAIL": "ralph@localhost"}
_UNFINISHED = {
    "MERGE_HEAD": "merge",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "CHERRY_PICK_HEAD": "cherry-pick",
}


def require_settled(workspace: Workspace) -> None:
    """Refuse a tree that is on another branch or in the middle of a git operation."""
    git, sandbox = workspace.git, workspace.sandbox
    assert git.directory
    if sandbox and (sandbox.run_folder / "trial.json").exists():
        _abandon(sandbox)
    for marker, operation in _UNFINISHED.items():
        if (git.directory / marker).exists():
            raise UsageError(f"A {operation} is under way in {git.root}. Finish it, or run `git {operation} --abort`.")
    if sandbox and git.branch() != sandbox.branch:
        raise UsageError(f"{git.root} is not on its branch. Run `git switch {sandbox.branch}` there.")


def _abandon(sandbox: Sandbox) -> None:
    assert sandbox.directory
    if (sandbox.directory / "MERGE_HEAD").exists():
        sandbox.git("merge", "--abort")
    (sandbox.run_folder / "trial.json").unlink(missing_ok=True)


def _try_merge(sandbox: Sandbox, base: str) -> str:
    """Leave the merged files in the sandbox, uncommitted, and return their tree."""
    git = sandbox.git
    storage.save(sandbox.run_folder / "trial.json", {})
    try:
        git("merge", "--quiet", "--no-commit", "--no-ff", "--no-verify-signatures", base, env=_ANYONE)
    except GitError as error:
        conflicts = split(git("diff-files", "-z", "--name-only", "--diff-filter=U"))
        _abandon(sandbox)
        if not conflicts:
            raise
        fix = f"Run `git merge {sandbox.base}` in {sandbox.path}, resolve and commit, then review it again."
        names = one_line(", ".join(dict.fromkeys(conflicts)))
        raise Stop(Outcome.CAPPED, f"{sandbox.base} conflicts with {sandbox.name} in {names}. {fix}") from error
    return git("write-tree")


def _base_commit(sandbox: Sandbox) -> str:
    if commit := sandbox.git.resolve(sandbox.base):
        return commit
    raise UsageError(f"The base {sandbox.base} is gone. Run `sandbox ralph {sandbox.name} --base BRANCH`.")


async def sync(workspace: Workspace) -> int:
    """Returns the number of commits taken in."""
    git, sandbox = workspace.git, workspace.sandbox
    assert sandbox
    base = await asyncio.to_thread(_base_commit, sandbox)
    if not (new := int(await asyncio.to_thread(git, "rev-list", "--count", f"HEAD..{base}"))):
        return 0
    work = await commit_work(workspace, "Keep uncommitted changes before a sync")
    if work.rejection:
        raise UsageError(f"The uncommitted changes fail the {work.rejection.command}. Commit or remove them first.")
    if await asyncio.to_thread(git.is_ancestor, work.head, base):
        await asyncio.to_thread(git, "merge", "--quiet", "--ff-only", base)
        return new
    tree = await asyncio.to_thread(_try_merge, sandbox, base)
    commit = await make_commit(workspace, tree, [work.head, base], f"Merge {sandbox.base} into {sandbox.branch}")
    await asyncio.to_thread(git, "update-ref", "-m", "ralph: sync", "HEAD", commit, work.head)
    await asyncio.to_thread(git, "merge", "--quit")
    (sandbox.run_folder / "trial.json").unlink()
    return new


async def why_not_clean(workspace: Workspace, clean_tree: str | None, committed: str | None = None) -> str | None:
    """None only if the files, and the `committed` tree that is to be handed on, are those of the clean verdict."""
    if not clean_tree:
        return "has no clean review"
    if clean_tree != await workspace.snapshot():
        return "has changed since its clean review"
    return "has uncommitted changes" if committed and committed != clean_tree else None


async def merge(workspace: Workspace, clean_tree: str | None, checks: Sequence[Check]) -> str | None:
    """Move the base to include the work. Returns its new commit, or None if it already had it all."""
    git, sandbox = workspace.git, workspace.sandbox
    assert sandbox
    await asyncio.to_thread(_base_commit, sandbox)
    if not (base := await asyncio.to_thread(git.resolve, f"refs/heads/{sandbox.base}")):
        raise UsageError(f"The base {sandbox.base} is not a local branch. Merge or push {sandbox.branch} with git.")
    head, tree = await asyncio.to_thread(git.head)
    if why := await why_not_clean(workspace, clean_tree, tree):
        raise Stop(Outcome.CAPPED, f"{sandbox.name} {why}. Run `sandbox ralph {sandbox.name}` first.")
    if await asyncio.to_thread(git.is_ancestor, head, base):
        return None
    if await asyncio.to_thread(git.is_ancestor, base, head):
        await _require_checks(workspace, checks, base, tree)
    else:
        try:
            merged = await asyncio.to_thread(_try_merge, sandbox, base)
            await _require_checks(workspace, checks, base, merged)
        finally:
            await asyncio.to_thread(_abandon, sandbox)
        head = await make_commit(workspace, merged, [base, head], f"Merge {sandbox.branch} into {sandbox.base}")
    await asyncio.to_thread(_move_base, sandbox, base, head)
    return head


async def _require_checks(workspace: Workspace, checks: Sequence[Check], base: str, tree: str) -> None:
    sandbox = workspace.sandbox
    assert sandbox
    changed = [change.path for change in await workspace.changes(base, tree)]
    try:
        async with workspace.shell() as shell:
            results = await run_checks(shell, checks, changed)
    finally:
        if await workspace.snapshot() != tree:
            await workspace.restore(tree)
    if failed := next((result for result in results if result.status == "failed"), None):
        output = workspace.secrets.redact(clip(failed.output, 2000))
        fix = f"Nothing was merged. Run `sandbox sync {sandbox.name} && sandbox ralph {sandbox.name}`."
        raise Stop(Outcome.CAPPED, f"The merged tree fails `{failed.command}`. {fix}\n{output}")


def _move_base(sandbox: Sandbox, old: str, new: str) -> None:
    repository = sandbox.repository
    with storage.locked(repository.state / "merge.lock"):
        checkout = next((path for path, branch in repository.worktrees().items() if branch == sandbox.base), None)
        try:
            if checkout:
                Git(checkout)("merge", "--quiet", "--ff-only", "--no-overwrite-ignore", "--no-autostash", new)
            else:
                sandbox.git("update-ref", "-m", "ralph: merge", f"refs/heads/{sandbox.base}", new, old)
        except GitError as error:
            raise UsageError(f"{sandbox.base} cannot take the merge, so nothing changed: {error}") from error
