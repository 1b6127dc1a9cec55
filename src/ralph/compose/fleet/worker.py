"""A worker: it takes requests from Temporal's queue, and runs as many at once as a batch does."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import timedelta
from pathlib import Path

from temporalio import activity
from temporalio import worker as temporal
from temporalio.exceptions import ApplicationError

from ralph.agents.choose import choose_agent
from ralph.compose.batch.api import check_pace
from ralph.compose.batch.pacing import Throttle
from ralph.compose.batch.rows import Row
from ralph.compose.fleet.attempt import Attempt
from ralph.compose.fleet.custody import Custody
from ralph.compose.fleet.depot import Depot
from ralph.compose.fleet.remote import locate_remote
from ralph.compose.fleet.workflow import ACTIVITY, RequestWorkflow, Ticket, connect
from ralph.config.project import ProjectFiles
from ralph.config.settings import Settings
from ralph.config.sources import resolve
from ralph.loop.interrupts import run_sync
from ralph.outcome import Outcome
from ralph.secrets import Secrets
from ralph.text import one_line
from ralph.workspace.isolations import choose_isolation

_HEARTBEATS = timedelta(seconds=3)


@dataclass(frozen=True)
class Worker:
    address: str
    settings: Settings = field(default_factory=Settings)
    """Its `remote` is the fleet's: a URL, or the name of a remote of `repo`."""
    repo: Path | str = "."
    jobs: int = 4
    rate: float | None = None
    tell: Callable[[str], object] = lambda line: None

    def run(self) -> None:
        """Until Ctrl-C or SIGTERM, which hands each request back as it stands and raises `Interrupted`."""
        run_sync(self.arun())

    async def arun(self) -> None:
        check_pace(self.jobs, self.rate)
        own = resolve(self.settings, ProjectFiles()).settings
        # A worker that can do nothing would take every request and fail it.
        choose_agent(None, own), choose_isolation(own)
        url, client = locate_remote(own.remote, self.repo), await connect(self.address)
        with Depot.open(url) as depot:
            queue = await depot.remote.fleet()
            given = Settings(**{name: value for name, value in self.settings.given.items() if name != "remote"})
            worker = temporal.Worker(
                client,
                task_queue=queue,
                workflows=[RequestWorkflow],
                activities=[_Activity(depot, given, Throttle(self.rate), self.tell).work],
                max_concurrent_activities=self.jobs,
                # A cancellation arrives as the answer to a heartbeat.
                max_heartbeat_throttle_interval=_HEARTBEATS,
                # A workflow has two tasks in its life, and a cache would tie the second to a worker that may be dead.
                max_cached_workflows=0,
            )
            self.tell(f"Taking up to {self.jobs} requests at once from the queue {queue}.")
            running = asyncio.create_task(worker.run())
            try:
                await asyncio.shield(running)
            finally:
                if not running.done():
                    await worker.shutdown()
                    await running


@dataclass(frozen=True)
class _Activity:
    depot: Depot
    given: Settings
    throttle: Throttle
    tell: Callable[[str], object]

    @activity.defn(name=ACTIVITY)
    async def work(self, ticket: Ticket) -> str:
        row = Row(ticket.name, "starting")
        beating = asyncio.create_task(_beat(row, min(ticket.heartbeat / 4, 1)))
        try:
            async with self.depot.turn(ticket.name):
                await self._work(ticket, row)
        except Exception as error:
            said = one_line(Secrets().redact(str(error) or type(error).__name__), 600)
            self.tell(f"{ticket.name}: given up here. {said}")
            # Without its cause and its traceback, since this goes into the history.
            raise ApplicationError(said) from None
        finally:
            beating.cancel()
        self.tell(f"{row.name}: {row.state}. {row.reason}")
        return row.state

    async def _work(self, ticket: Ticket, row: Row) -> None:
        info, order = activity.info(), await self.depot.order(ticket.orders, ticket.name)
        epoch = (info.scheduled_time.timestamp(), info.attempt)
        custody = await Custody.claim(self.depot.remote, order, info.workflow_run_id or "", epoch)
        vars(row).update(vars(replace(custody.state.row)))
        # The last worker finished it, and died before it could say so.
        if row.outcome is not None:
            return
        self.tell(f"{row.name}: {'carrying on' if custody.state.head else 'starting'}")
        async with self.depot.checkout(custody.state.base, order.name) as repository:
            attempt = Attempt(order, custody, repository, self.given, self.throttle, row)
            try:
                await attempt.run()
            except asyncio.CancelledError:
                if (why := activity.cancellation_details()) and why.cancel_requested:
                    row.end(Outcome.STOPPED, "It was cancelled. Nothing is lost: run the batch again to carry on.")
                with suppress(Exception):
                    await attempt.hand_back()
                self.tell(f"{row.name}: {'handed back' if row.outcome is None else 'cancelled'}")
                raise
            await attempt.hand_back()


async def _beat(row: Row, seconds: float) -> None:
    """With the counters, for the submitter's table, and without any text that could quote the work."""
    while True:
        activity.heartbeat(replace(row, reason="", next="", notices=(), outcome=None).to_json())
        await asyncio.sleep(seconds)
