"""The operations on a sandbox that run something in it, and so need its settings."""

from collections.abc import Callable
from pathlib import Path

from ralph.config.settings import Settings
from ralph.errors import UsageError
from ralph.journal.journal import Journal
from ralph.loop.interrupts import run_sync
from ralph.loop.target import Target, locate
from ralph.work.request import check_request
from ralph.workspace import loop_files, merging
from ralph.workspace.bases import merge_base
from ralph.workspace.checks import as_checks
from ralph.workspace.opening import look_at
from ralph.workspace.sandbox import Sandbox, check_name


async def acreate_sandbox(
    name: str | None,
    request: str | None = None,
    settings: Settings | None = None,
    *,
    repo: Path | str = ".",
    base: str | None = None,
    branch: str | None = None,
    tell: Callable[[str], object] = lambda notice: None,
) -> Sandbox:
    if name is None and not branch:
        raise UsageError("Give the sandbox a name: sandbox create NAME")
    text = None if request is None else check_request(request)
    target = locate(repo, name and check_name(name), settings or Settings(), create=True, base=base, branch=branch)
    if target.sandbox and target.sandbox.ready:
        name = target.sandbox.name
        raise UsageError(f"The sandbox {name} exists. Run `sandbox ralph {name}`, or choose another name.")
    async with target.open() as workspace:
        assert workspace.sandbox
        workspace.listen(tell)
        if text:
            loop_files.keep_request(workspace.files[loop_files.REQUEST], workspace.sandbox.run_folder, text)
        return workspace.sandbox


def create_sandbox(
    name: str | None,
    request: str | None = None,
    settings: Settings | None = None,
    *,
    repo: Path | str = ".",
    base: str | None = None,
    branch: str | None = None,
    tell: Callable[[str], object] = lambda notice: None,
) -> Sandbox:
    """A worktree on a new branch, set up and with `request` as its `feature-request.md`."""
    return run_sync(acreate_sandbox(name, request, settings, repo=repo, base=base, branch=branch, tell=tell))


def _target(sandbox: Sandbox, settings: Settings | None) -> Target:
    return locate(sandbox.repository.git.root, sandbox.name, settings or Settings())


def sync_sandbox(sandbox: Sandbox, settings: Settings | None = None) -> int:
    """Take in the base's new commits, and return how many. A conflict raises `Stop` and changes nothing."""

    async def sync() -> int:
        async with _target(sandbox, settings).open() as workspace:
            return await merging.sync(workspace)

    return run_sync(sync())


def merge_sandbox(sandbox: Sandbox, settings: Settings | None = None) -> str | None:
    """Merge clean work into its base, and return the base's new commit. Raises `Stop` if it is not clean or fails."""

    async def merge() -> str | None:
        async with _target(sandbox, settings).open() as workspace:
            history, chosen = Journal(sandbox.run_folder).history, workspace.settings
            checks = as_checks(chosen.checks) or (history.started.checks if history.started else ())
            return await merging.merge(
                workspace, history.ended.tree if history.ended else None, () if chosen.no_check else checks
            )

    return run_sync(merge())


def sandbox_change(sandbox: Sandbox, settings: Settings | None = None) -> tuple[str, str]:
    """The merge-base and a snapshot of the files, whose difference is the sandbox's change. A run may be going on."""

    async def snapshot() -> str:
        with look_at(sandbox, _target(sandbox, settings).settings) as workspace:
            return await workspace.snapshot()

    tree = run_sync(snapshot())
    return merge_base(sandbox.git, sandbox.base), tree
