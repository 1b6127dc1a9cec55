"""One command's dealings with a fleet. Temporal says what is running; the remote says how each request ended."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from typing import Any

from temporalio.api.enums.v1 import PendingActivityState
from temporalio.client import Client, WorkflowExecutionDescription, WorkflowExecutionStatus, WorkflowFailureError
from temporalio.common import WorkflowIDConflictPolicy
from temporalio.service import RPCError, RPCStatusCode

from ralph.compose.batch.api import Batch
from ralph.compose.batch.items import Item
from ralph.compose.batch.plan import Plan
from ralph.compose.batch.records import Record
from ralph.compose.batch.rows import Row, Tally
from ralph.compose.fleet.collecting import Collector
from ralph.compose.fleet.orders import commit_orders
from ralph.compose.fleet.remote import Remote
from ralph.compose.fleet.states import State, ref_of
from ralph.compose.fleet.workflow import RequestWorkflow, Ticket
from ralph.errors import RalphError, UsageError
from ralph.outcome import Outcome

_AT_ONCE = 8
_LOOKS_A_SECOND = 50
_AT_WORK = (
    PendingActivityState.PENDING_ACTIVITY_STATE_STARTED,
    PendingActivityState.PENDING_ACTIVITY_STATE_CANCEL_REQUESTED,
)


class Submission:
    def __init__(self, batch: Batch, plan: Plan, remote: Remote, client: Client, queue: str) -> None:
        self._batch, self._plan, self._remote, self._client, self._queue = batch, plan, remote, client, queue
        self._collector = Collector(batch, plan)
        self._rows = {item.name: plan.row(item) for item in batch.items}
        self._running: set[Item] = set()
        self._closed: dict[Item, WorkflowExecutionDescription] = {}
        self._cancelling = False
        self._tips: dict[str, str] = {}
        self.tally = Tally(tuple(self._rows.values()))

    @property
    def _open(self) -> list[Item]:
        return [item for item in self._batch.items if self._rows[item.name].outcome is None]

    @property
    def _idle(self) -> list[Item]:
        return [item for item in self._open if item not in self._running]

    async def take_stock(self) -> None:
        """Join what is running, and collect what has ended since the last command."""
        for row in self.tally.rows:
            if row.outcome is not None:
                self._batch.on_end(row)
        await self._each(self._open, self._look)
        await self._fetch(self._idle)
        await self._each(self._idle, self._catch_up)
        self._closed.clear()

    async def submit(self, base: str, flags: dict[str, Any], heartbeat: float) -> None:
        await self._each(self._idle, self._collector.require_room)
        if not (items := self._idle):
            return
        orders = await asyncio.to_thread(commit_orders, self._plan, items, base, flags)
        await self._remote.swap(f"orders/{orders}", None, orders)

        async def start(item: Item) -> None:
            await self._client.start_workflow(
                RequestWorkflow.run,
                Ticket(orders, item.name, heartbeat),
                id=self._id(item),
                task_queue=self._queue,
                id_conflict_policy=WorkflowIDConflictPolicy.USE_EXISTING,
                memo={"key": self._plan.key(item)},
            )
            self._running.add(item)

        await self._each(items, start)

    async def cancel(self) -> None:
        async def cancel(item: Item) -> None:
            if item not in self._running:
                return self._rows[item.name].end(Outcome.STOPPED, "It was not running.")
            # It may have ended this moment.
            with suppress(RPCError):
                await self._client.get_workflow_handle(self._id(item)).cancel()

        await self._each(self._open, cancel)
        self._cancelling = True

    async def wait(self) -> None:
        while items := self._open:
            await asyncio.sleep(max(0.5, len(items) / _LOOKS_A_SECOND))
            await self._each(items, self._look)
            await self._fetch(self._idle)
            await self._each(self._idle, self._conclude)

    def _id(self, item: Item) -> str:
        return f"{self._queue}/{item.name}"

    async def _each(self, items: Iterable[Item], action: Callable[[Item], Awaitable[object]]) -> None:
        slots = asyncio.Semaphore(_AT_ONCE)

        async def one(item: Item) -> None:
            async with slots:
                row = self._rows[item.name]
                try:
                    await action(item)
                except (RalphError, OSError) as error:
                    row.fail(error)
                if row.outcome is not None:
                    self._batch.on_end(row)

        try:
            await asyncio.gather(*map(one, items))
        except RPCError as error:
            fix = "What was submitted goes on; run the same command to come back to it."
            raise UsageError(f"The Temporal server failed: {error.message.rstrip('.')}. {fix}") from error

    async def _look(self, item: Item) -> None:
        self._running.discard(item)
        try:
            found = await self._client.get_workflow_handle(self._id(item)).describe()
        except RPCError as error:
            if error.status is RPCStatusCode.NOT_FOUND:
                return
            raise
        if found.status is not WorkflowExecutionStatus.RUNNING:
            self._closed[item] = found
            return
        if await found.memo_value("key", None) != self._plan.key(item):
            raise UsageError(f"Another request is running as {item.name}. Cancel the workflow {found.id}, or wait.")
        self._running.add(item)
        activities = found.raw_description.pending_activities
        # It takes a worker to act on a cancellation, and there may be none. Without one there is nothing to save.
        if self._cancelling and not any(pending.state in _AT_WORK for pending in activities):
            with suppress(RPCError):
                await self._client.get_workflow_handle(found.id).terminate(reason="Cancelled while no worker had it.")
        for pending in activities:
            for beat in await self._client.data_converter.decode(pending.heartbeat_details.payloads):
                self._show(Row.from_json(beat))

    def _show(self, row: Row) -> None:
        vars(self._rows[row.name]).update(vars(row))

    async def _fetch(self, items: list[Item]) -> None:
        if items:
            self._tips = await self._remote.tips("runs/*")
            await self._remote.fetch([ref for item in items if (ref := ref_of(item.name)) in self._tips])

    async def _state(self, item: Item) -> tuple[State | None, str]:
        commit = self._tips.get(ref_of(item.name), "")
        state = await asyncio.to_thread(State.read, self._plan.repository.git, commit) if commit else None
        return state if state and state.key == self._plan.key(item) else None, commit

    async def _catch_up(self, item: Item) -> None:
        """An ending that the user has not seen is shown first. After that, running again grants it more."""
        record, row = Record.load(self._plan.repository, item.name), self._rows[item.name]
        state, commit = await self._state(item)
        if record.done and record.key == self._plan.key(item) and await self._collector.stands(item, record):
            row.end(Outcome.CLEAN, "An earlier batch finished it.", f"sandbox status {item.name}", record.done)
        elif state and state.row.outcome is not None and (record.seen != commit or state.row.outcome is Outcome.CLEAN):
            await self._collector.collect(item, state, commit)
            self._show(state.row)
        await self._collector.publish(item, row)

    async def _conclude(self, item: Item) -> None:
        (state, commit), closed, row = await self._state(item), self._closed.get(item), self._rows[item.name]
        if state:
            await self._collector.collect(item, state, commit)
        if state and state.row.outcome is not None and closed and state.workflow == closed.run_id:
            self._show(state.row)
            return await self._collector.publish(item, row)
        if not closed or closed.status is not WorkflowExecutionStatus.FAILED:
            return row.end(Outcome.STOPPED, "It was cancelled. Nothing is lost: run the batch again to carry on.")
        try:
            await self._client.get_workflow_handle(closed.id, run_id=closed.run_id).result()
        except WorkflowFailureError as failure:
            row.end(Outcome.AGENT_FAILED, f"No worker could finish it: {failure.cause.__cause__ or failure.cause}")
