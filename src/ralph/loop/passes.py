"""One pass of one agent: found in the journal if it has been done, and otherwise run under the guards."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from typing import Literal
from uuid import uuid4

from ralph import storage
from ralph.agents.seam import Answer, Brief, Stage, describe
from ralph.errors import PassCut, Stop, UsageLimit
from ralph.journal.events import Event, ModelCalled, Notice, PassEnded, PassStarted
from ralph.journal.history import Thread
from ralph.loop.run import Run, Seat
from ralph.loop.watch import PassWatch
from ralph.outcome import Outcome
from ralph.review.disputes import read_disputes
from ralph.text import digest, duration
from ralph.work.promises import promises

_UNKNOWN_RESET_SECONDS = 900
_LONG_WAIT_SECONDS = 270


@dataclass(frozen=True)
class Words:
    """What a seat is told. See `Brief`."""

    system: str
    message: str
    followup: str | None = None


@dataclass(frozen=True)
class Pass:
    id: str
    seat: Seat
    topic: str
    """Passes of a seat on one topic share a conversation."""
    words: Callable[[Thread | None], Awaitable[Words]]
    """Is given what the conversation has seen, or None if it is new."""
    collect: Callable[[], str | None] = lambda: None
    """Takes the document that the agent may have written instead of an answer."""
    stay_warm: bool = False
    """Continue the conversation however large it is."""
    access: Literal["write", "read", "none"] = "write"
    """A reviewer only ever reads."""


async def run_pass(run: Run, work: Pass) -> PassEnded:
    if ended := run.history.passes.get(work.id):
        return ended
    seat, watch = work.seat, PassWatch(run, work.id)
    if work.id not in run.history.open_passes:
        await watch.wait_for_the_hour()
        run.ledger.add(passes=1)
    answer = _with_promises(await _through_limits(run, work, watch))
    return run.record(
        PassEnded(
            work.id,
            seat.role,
            seat.name,
            run.history.iteration,
            answer.status,
            answer.text,
            document=work.collect(),
            tree=await run.workspace.snapshot(),
            reason=answer.reason,
            disputes=read_disputes(answer.text, run.history.open_findings) if seat.role == "developer" else (),
            context_tokens=answer.context_tokens,
        )
    )


async def _through_limits(run: Run, work: Pass, watch: PassWatch) -> Answer:
    patience = run.settings.max_wait * 60
    while True:
        try:
            return await _attempt(run, work, watch)
        except UsageLimit as limit:
            if run.fallback and work.seat.agent is not run.fallback:
                run.record(Notice(f"{limit} {describe(run.fallback)} takes over as {work.seat.name}.", lasting=True))
                work.seat.agent = run.fallback
                continue
            seconds = max(limit.resets_at - time.time(), 1) if limit.resets_at else _UNKNOWN_RESET_SECONDS
            if (patience := patience - seconds) < 0:
                reason = f"{limit} Waiting {duration(seconds)} for that would pass --max-wait."
                raise Stop(Outcome.GUARD, reason) from limit
            await watch.wait(str(limit), seconds)


async def _attempt(run: Run, work: Pass, watch: PassWatch) -> Answer:
    seat, workspace = work.seat, run.workspace
    tree = await workspace.current()
    conversation, thread = await _conversation(run, work, tree)
    words = await work.words(thread)
    brief = Brief(
        work.id,
        seat.role,
        words.system,
        words.message,
        conversation,
        words.followup,
        access="read" if seat.role == "reviewer" else work.access,
        delegates=seat.role == "developer" and run.settings.agents,
        instructions=seat.instructions,
        long_waits=_expected_wait(run, seat, thread) > _LONG_WAIT_SECONDS,
    )
    head, _ = await asyncio.to_thread(workspace.git.head)
    run.record(
        PassStarted(
            work.id, seat.role, seat.name, describe(seat.agent), run.history.iteration, conversation, head, tree
        )
    )

    def record(event: Event) -> None:
        run.record(event)
        if isinstance(event, ModelCalled):
            run.ledger.add(tokens=event.usage.tokens - event.usage.cache_read)

    try:
        async with workspace.shell() as shell, watch.timing():
            stage = Stage(workspace, shell, run.prompts, run.folder / "conversations", record, watch)
            return await seat.agent.run(brief, stage)
    except PassCut as cut:
        return Answer("", "cut", str(cut))


async def _conversation(run: Run, work: Pass, tree: str) -> tuple[str, Thread | None]:
    """The same history always gives the same id, so a resumed pass finds its conversation."""
    line = digest(_identity(run), work.seat.name, work.topic, describe(work.seat.agent), run.history.restarts)
    thread = run.history.threads.get(work.seat.name)
    if thread and thread.conversation.startswith(line):
        small = work.stay_warm or thread.context_tokens <= run.settings.warm_tokens
        # Git prunes a snapshot that was never committed after two weeks.
        known = tree if thread.tree == tree else await asyncio.to_thread(run.workspace.git.resolve, thread.tree, "tree")
        if small and known:
            return thread.conversation, thread
    return f"{line}-{digest(work.id)}", None


def _expected_wait(run: Run, seat: Seat, thread: Thread | None) -> float:
    """From this pass's last request to the seat's next: a reply, and as long as the others took this time."""
    history = run.history
    if not history.started or not (seat.role == "reviewer" or (thread and seat.role == "developer")):
        return 0
    since = max(history.started.ts, run.task.ts, thread.ended if thread else 0) if history.task else time.time()
    return time.time() - since + history.reply_seconds


def _identity(run: Run) -> str:
    """Agent CLIs keep all conversations in one place, so ids must differ between runs. A run's folder may move."""
    if not (record := storage.load(run.folder / "identity.json")):
        storage.save(run.folder / "identity.json", record := {"id": uuid4().hex})
    return str(record["id"])


def _with_promises(answer: Answer) -> Answer:
    said = {promise.name: promise.detail for promise in promises(answer.text)}
    if answer.status == "finished" and "BLOCKED" in said:
        return replace(answer, status="blocked", reason=said["BLOCKED"])
    if answer.status == "finished" and "DECIDE" in said:
        return replace(answer, status="question", reason=said["DECIDE"])
    return answer
