"""Sending a batch to a fleet, as callers see it."""

import asyncio
from dataclasses import dataclass
from typing import Literal

from ralph.compose.batch.api import Batch
from ralph.compose.batch.rows import Tally
from ralph.compose.fleet.orders import check_base, travelling_flags
from ralph.compose.fleet.remote import Remote, locate_remote
from ralph.compose.fleet.submission import Submission
from ralph.compose.fleet.workflow import connect, has_workers
from ralph.errors import UsageError
from ralph.loop.interrupts import run_sync

Mode = Literal["wait", "detach", "cancel"]


@dataclass(frozen=True)
class Fleet:
    """The workers behind a Temporal server. The git remote that they share is the batch's setting `remote`."""

    address: str
    heartbeat: float = 60
    """Seconds of silence after which a worker counts as dead."""

    def run(self, batch: Batch, mode: Mode = "wait") -> Tally:
        """Submits what is left, and brings each result into a sandbox here. Ctrl-C leaves the work running."""
        return run_sync(self.arun(batch, mode))

    async def arun(self, batch: Batch, mode: Mode = "wait") -> Tally:
        if not 2 <= self.heartbeat <= 3600:
            raise UsageError(f"--heartbeat cannot be {self.heartbeat:g}: it must be from 2 to 3600 seconds.")
        plan, flags = await asyncio.to_thread(batch.plan), travelling_flags(batch.settings)
        remote = Remote(plan.repository, locate_remote(plan.target.settings.remote, batch.repo))
        base = await asyncio.to_thread(plan.base_commit, batch.repo)
        if mode != "cancel":
            await asyncio.to_thread(check_base, plan, base)
        client = await connect(self.address)
        queue = await remote.fleet()
        attended = await has_workers(client, queue)
        submission = Submission(batch, plan, remote, client, queue)
        batch.on_start(submission.tally)
        await submission.take_stock()
        await (submission.cancel() if mode == "cancel" else submission.submit(base, flags, self.heartbeat))
        if not attended and mode != "cancel" and any(row.outcome is None for row in submission.tally.rows):
            batch.tell(f"No worker has asked for work on {queue} yet. Start one with the same remote: composer worker")
        if mode != "detach":
            await submission.wait()
        return submission.tally
