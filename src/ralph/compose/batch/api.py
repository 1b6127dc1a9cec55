"""Batches, as callers see them."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from ralph.agents.seam import Agent
from ralph.compose.api import Composer
from ralph.compose.batch.items import Item
from ralph.compose.batch.pacing import Budget, Ramp, Throttle
from ralph.compose.batch.plan import Plan
from ralph.compose.batch.rows import Row, Tally
from ralph.compose.preflight import step_settings
from ralph.config.settings import Settings
from ralph.errors import RalphError, UsageError
from ralph.journal.journal import Listener
from ralph.loop.api import Loop
from ralph.loop.interrupts import run_sync


@dataclass(frozen=True)
class _Shared:
    plan: Plan
    slots: asyncio.Semaphore
    budget: Budget
    throttle: Throttle
    ramp: Ramp = field(default_factory=Ramp)


@dataclass(frozen=True)
class Batch:
    """Takes each request through a composition, in a sandbox of its own. Running it again does only what is left."""

    items: Sequence[Item]
    composition: str = "ralph-only"
    settings: Settings = field(default_factory=Settings)
    """The budget is for all the requests together."""
    repo: Path | str = "."
    base: str | None = None
    role: str | None = None
    jobs: int = 4
    rate: float | None = None
    """Model calls a minute."""
    developer: Agent | None = None
    listeners: Sequence[Listener] = ()
    """They get the events of all requests, unless those run on a fleet."""
    tell: Callable[[str], object] = lambda line: None
    """Gets what the user should know about the batch as a whole."""
    on_start: Callable[[Tally], object] = lambda tally: None
    """Gets the rows, which then change in place."""
    on_end: Callable[[Row], object] = lambda row: None

    def run(self) -> Tally:
        """Raises `UsageError` if no request could begin, and `Interrupted` on Ctrl-C."""
        return run_sync(self.arun())

    async def arun(self) -> Tally:
        """As `run`. Cancelling it is like Ctrl-C."""
        plan = await asyncio.to_thread(self.plan)
        step_settings(plan.composition, plan.target, Loop(settings=self.settings, developer=self.developer))
        tally = Tally(tuple(map(plan.row, self.items)))
        self.on_start(tally)
        shared = _Shared(plan, asyncio.Semaphore(self.jobs), Budget(plan.target.settings.budget), Throttle(self.rate))
        async with asyncio.TaskGroup() as tasks:
            for item, row in zip(self.items, tally.rows, strict=True):
                tasks.create_task(self._take(item, row, shared))
        return tally

    def plan(self) -> Plan:
        check_pace(self.jobs, self.rate)
        plan = Plan.make(self.items, self.composition, self.role, self.settings, self.repo, self.base)
        for warning in plan.target.resolved.warnings:
            self.tell(warning)
        return plan

    def composer(self, item: Item) -> Composer:
        return Composer(
            self.composition, item.name, item.request, self.settings.with_(headless=True), self.repo, self.base,
            role=self.role, issue=item.issue, developer=self.developer,
        )  # fmt: skip

    async def _take(self, item: Item, row: Row, shared: _Shared) -> None:
        try:
            if row.outcome is None:
                async with shared.slots, shared.ramp.start() as started:
                    await self._work(item, row, shared, started)
        except (RalphError, OSError) as error:
            row.fail(error)
        except asyncio.CancelledError:
            row.state = "interrupted"
            raise
        self.on_end(row)

    async def _work(self, item: Item, row: Row, shared: _Shared, started: Listener) -> None:
        plan, budget, throttle = shared.plan, shared.budget, shared.throttle
        # What has begun may be finished, or nearly, and so need no money.
        if item.name not in plan.states:
            budget.require_some()
        plan.remember(item, row)
        listeners: list[Listener] = [row, started, budget, throttle, *self.listeners]
        await row.follow(replace(self.composer(item), listeners=listeners, pace=partial(throttle.pace, budget)))
        plan.remember(item, row)


def check_pace(jobs: int, rate: float | None) -> None:
    if jobs < 1:
        raise UsageError(f"--jobs cannot be {jobs}: it must be at least 1.")
    if rate is not None and not rate > 0:
        raise UsageError(f"--rate cannot be {rate:g}: it must be above 0. Leave it out for no limit.")
