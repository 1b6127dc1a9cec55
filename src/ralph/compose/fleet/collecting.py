"""Bringing a request's result from the remote into a sandbox of the submitter's."""

import asyncio
from dataclasses import dataclass, replace
from pathlib import Path

from ralph.agents.seam import Answer, Brief, Stage
from ralph.compose.batch.api import Batch
from ralph.compose.batch.items import Item
from ralph.compose.batch.plan import Plan
from ralph.compose.batch.records import Record
from ralph.compose.batch.rows import Row
from ralph.compose.fleet.states import State, restore
from ralph.errors import AgentFailed, UsageError
from ralph.loop.target import Target, locate
from ralph.outcome import Outcome
from ralph.workspace import lifecycle
from ralph.workspace.opening import look_at
from ralph.workspace.overview import overviews
from ralph.workspace.sandbox import Sandbox, hold, lookup
from ralph.workspace.unversioned import set_aside


@dataclass(frozen=True)
class Collector:
    batch: Batch
    plan: Plan

    async def require_room(self, item: Item) -> Sandbox | None:
        """Returns the sandbox that a result would replace. One with work that the remote lacks is never replaced."""
        repository = self.plan.repository
        if not (sandbox := lookup(repository, item.name)) or not sandbox.exists:
            return sandbox
        with look_at(sandbox, self.plan.target.settings) as workspace:
            files, (head, tree) = await workspace.snapshot(), await asyncio.to_thread(workspace.git.head)
        collected = Record.load(repository, item.name).collected
        last = await asyncio.to_thread(State.read, repository.git, collected) if collected else None
        safe = await asyncio.to_thread(repository.git.is_ancestor, head, sandbox.base) or (last and head == last.head)
        if not safe or files not in (tree, last and last.files):
            fix = f"Finish it here with `composer resume {item.name}`, or remove it with `sandbox clean`."
            raise UsageError(f"The sandbox {item.name} has work that the workers lack. {fix}")
        return sandbox

    async def stands(self, item: Item, record: Record) -> bool:
        """Whether finished work is still as it was found."""
        sandbox = lookup(self.plan.repository, item.name)
        found = await asyncio.to_thread(overviews, [sandbox] if sandbox else [], read_files=True)
        return bool(found) and (record.done, found[0].state) in (("clean", "clean"), ("complete", "new"))

    async def collect(self, item: Item, state: State, commit: str) -> None:
        if (sandbox := await self.require_room(item)) and (aside := await asyncio.to_thread(_remove, sandbox)):
            self.batch.tell(f"The files of {item.name} that git does not track are in {aside}.")
        # First, so that a sandbox that a kill leaves half made is known for this batch's.
        self.plan.remember(item, Row(item.name), collected=commit, seen="")
        if state.head:
            await restore(await asyncio.to_thread(self._target, item), state, commit)
        self.plan.remember(item, state.row, seen=commit)

    def _target(self, item: Item) -> Target:
        # The set-up command can wait until something runs there.
        settings, base = self.batch.settings.with_(setup=""), self.batch.base
        target = locate(self.batch.repo, item.name, settings, create=True, base=base)
        if target.sandbox and not target.sandbox.owns_branch:
            raise UsageError(f"The branch {target.sandbox.branch} is in the way of the result. Rename or delete it.")
        return target

    async def publish(self, item: Item, row: Row) -> None:
        """Only the last step is left to do, and that takes the submitter's credentials and no model."""
        if self.plan.target.settings.pr and row.outcome is Outcome.CLEAN:
            composer = self.batch.composer(item)
            # The fleet's remote may be only a store. The branch goes where the project's branches go.
            settings = composer.settings.with_(setup="", remote=None)
            await row.follow(replace(composer, settings=settings, developer=_Nobody()))


def _remove(sandbox: Sandbox) -> Path | None:
    with hold(sandbox.repository, sandbox.path):
        aside = set_aside(sandbox)
        lifecycle.delete(sandbox, keep_branch=not sandbox.owns_branch)
    return aside


class _Nobody:
    description = "the workers"

    async def run(self, brief: Brief, stage: Stage) -> Answer:
        raise AgentFailed("There is work left for a model. Run the batch again.")
