"""Where a command works and by which rules. Nothing is created until all of that has been checked."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from ralph.config.project import ProjectFiles
from ralph.config.settings import Settings
from ralph.config.sources import Resolved, resolve
from ralph.errors import UsageError
from ralph.text import one_line
from ralph.work.runs import checkout_run
from ralph.workspace import lifecycle
from ralph.workspace.bases import checkout_base, merge_base, project_files_at
from ralph.workspace.isolation import Isolation
from ralph.workspace.isolations import choose_isolation
from ralph.workspace.merging import require_settled
from ralph.workspace.opening import open_workspace
from ralph.workspace.repository import Repository
from ralph.workspace.sandbox import Sandbox, find_sandbox, lookup, name_for_branch
from ralph.workspace.setup import set_up
from ralph.workspace.workspace import Workspace

CHECKOUT = "."


@dataclass(frozen=True)
class Target:
    repository: Repository
    sandbox: Sandbox | None
    """None for the current checkout. It may be only planned."""
    base: str | None
    project: ProjectFiles
    reviewers_instructions: str
    resolved: Resolved

    @property
    def settings(self) -> Settings:
        return self.resolved.settings

    def run_name(self, work: str) -> str:
        """A sandbox has one run. A checkout has one for each kind of work, and for requests one for each branch."""
        if self.sandbox:
            return self.sandbox.name
        git = self.repository.git
        return checkout_run(git.root, work, git.branch() if work == "request" else "")

    @asynccontextmanager
    async def open(self, isolation: Isolation | None = None) -> AsyncIterator[Workspace]:
        """Creates and sets up the sandbox if need be. One that cannot be set up is removed again."""
        isolation = isolation or choose_isolation(self.settings)
        sandbox, new = self.sandbox, bool(self.sandbox and not self.sandbox.directory)
        if sandbox and new:
            sandbox = await asyncio.to_thread(lifecycle.add_worktree, sandbox)
        ready = False
        try:
            async with open_workspace(self.repository, sandbox, self.settings, isolation) as workspace:
                await asyncio.to_thread(require_settled, workspace)
                await set_up(workspace, users_own=not self.resolved.from_project("setup"))
                ready = True
                yield workspace
        except UsageError:
            if sandbox and new and not ready:
                await asyncio.to_thread(lifecycle.discard_unused, sandbox)
            raise


def locate(
    repo: Path | str,
    name: str | None,
    given: Settings,
    *,
    create: bool = False,
    base: str | None = None,
    branch: str | None = None,
    defaults: Mapping[str, object] | None = None,
    whole_branch: bool = True,
) -> Target:
    """`whole_branch` is false for work in a checkout whose tasks are each judged on their own diff."""
    repository = Repository.find(repo)
    repository.require_commit()
    if name == CHECKOUT and not lookup(repository):
        return _checkout(repository, checkout_base(repository.git, base) if whole_branch else None, given, defaults)
    sandbox = _sandbox(repository, None if name == CHECKOUT else name, create, base, branch)
    # From the main checkout, which no agent in the sandbox can write.
    project = ProjectFiles.in_folder(repository.main)
    return Target(repository, sandbox, sandbox.base, project, project.instructions, resolve(given, project, defaults))


def _checkout(
    repository: Repository, base: str | None, given: Settings, defaults: Mapping[str, object] | None
) -> Target:
    if base:
        merge_base(repository.git, base)
    at_base = project_files_at(repository.git, base or "HEAD")
    # A change that is under review does not get to set the rules for it.
    project = at_base if given.review else ProjectFiles.in_folder(repository.git.root)
    return Target(repository, None, base, project, at_base.instructions, resolve(given, project, defaults))


def _sandbox(repository: Repository, name: str | None, create: bool, base: str | None, branch: str | None) -> Sandbox:
    sandbox = lookup(repository, name, branch)
    if not sandbox and create and (name is not None or branch):
        name = name_for_branch(branch or "") if name is None else name
        sandbox = lookup(repository, name) or lifecycle.plan_sandbox(repository, name, base, branch)
    sandbox = sandbox or find_sandbox(repository, name, branch)
    if branch and branch != sandbox.branch:
        raise UsageError(f"{sandbox.name} is on {sandbox.branch}, not {one_line(branch)}. Drop --branch or the name.")
    return lifecycle.with_base(sandbox, base) if base and base != sandbox.base else sandbox
