"""One command on a run: from its `Started` event to its `Ended`, whatever happens between."""

import asyncio
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from ralph.agents.seam import describe
from ralph.errors import RalphError, Stop, UsageError
from ralph.journal.events import Change, Ended, Noted, Notice, Started
from ralph.loop.driver import check_decision, drive
from ralph.loop.gate import Decision, Gate, Question
from ralph.loop.guards import reset_circuit
from ralph.loop.ignoring import take_users_edits
from ralph.loop.interim import users_edits_set_aside
from ralph.loop.nodes.done import close_task
from ralph.loop.result import Result
from ralph.loop.run import Run
from ralph.outcome import Outcome
from ralph.storage import is_disk_full
from ralph.text import count, digest, one_line
from ralph.work.request import Request

PAUSED = "Paused at the gate."


async def execute(
    run: Run, gate: Gate, decision: Decision | None, again: str, on_interrupt: Callable[[Result], object]
) -> Result:
    """`again` is the command line that carries on."""
    async with users_edits_set_aside(run):
        return await _execute(run, gate, decision, again, on_interrupt)


async def _execute(
    run: Run, gate: Gate, decision: Decision | None, again: str, on_interrupt: Callable[[Result], object]
) -> Result:
    resumed = _start(run, decision, await run.workspace.current())
    question = None
    try:
        take_users_edits(run)
        if run.history.verified:
            await close_task(run, run.history.verified)
        question = await drive(run, gate, decision, resume=resumed and _keeps_its_place(run))
        ended = Ended(Outcome.NEEDS_DECISION, PAUSED, again, resumable=True) if question else _finished(run)
    except (asyncio.CancelledError, KeyboardInterrupt):
        on_interrupt(await _end(run, Ended(Outcome.INTERRUPTED, "Nothing is lost.", again, resumable=True)))
        raise
    except RalphError as error:
        flags = error.flags if isinstance(error, Stop) and error.flags not in again else ""
        ended = Ended(error.outcome, str(error), f"{again} {flags}".strip())
    except Exception as error:
        ended = Ended(Outcome.GUARD, "The disk is full. Free some space; nothing is lost.", again, resumable=True)
        if not is_disk_full(error):
            await _end(
                run, Ended(Outcome.BUG, f"{type(error).__name__}: {one_line(str(error))}", again, resumable=True)
            )
            raise
    return await _end(run, ended, question)


def _keeps_its_place(run: Run) -> bool:
    """Other work may have been edited meanwhile, so it is picked again. The journal says how far its task got."""
    history = run.history
    return isinstance(run.work, Request) or bool(history.phase == "reviewed" and history.blocking)


def _start(run: Run, decision: Decision | None, tree: str) -> bool:
    """Returns whether this command resumes the last one, which it does if that was cut off and asked the same."""
    history, settings = run.history, run.settings
    last, ended = history.started, history.ended
    paused = bool(ended and ended.reason == PAUSED)
    if decision and not paused:
        raise UsageError(f"{run.name} is not paused at the gate. Run it without a decision.")
    if decision:
        check_decision(run, decision)
    reviewers = tuple(seat.spec for seat in run.reviewers)
    request = run.work.text if isinstance(run.work, Request) else ""
    fingerprint = digest(run.work.name, request, settings.review, settings.note, run.checks, reviewers)
    resumed = bool(last and (not ended or ended.resumable) and (decision or last.fingerprint == fingerprint))
    # A developer's pass that failed is taken up again, as this command's first iteration.
    unfinished = history.phase == "developing" and not settings.review and not settings.note
    first = last.first_iteration if last and resumed else history.iteration + (not unfinished)
    if settings.note and not resumed and settings.note not in history.notes:
        run.record(Noted(settings.note))
    run.record(
        Started(
            run.name,
            str(run.workspace.root),
            run.work.name,
            fingerprint,
            resumed,
            first,
            settings.max_iterations,
            describe(run.developer.agent),
            tuple(describe(seat.agent) + (f" on {seat.focus}" if seat.focus else "") for seat in run.reviewers),
            run.checks,
            settings.fail_on,
            os.getpid(),
            run.base,
            run.chosen.detected,
            tree,
            settings.calls,
        )
    )
    run.announce()
    run.views.write()
    if settings.auto_reset_circuit and not resumed:
        reset_circuit(run.journal)
    return resumed


def _finished(run: Run) -> Ended:
    history, sandbox = run.history, run.workspace.sandbox
    summary = "" if isinstance(run.work, Request) else f"{run.steward.summary(run.progress)}. "
    if history.phase != "done" or not history.done:
        return Ended(Outcome.CLEAN, summary.strip() or "All the work is done.", "git log")
    checks = "the checks pass" if run.checks else "no checks were run"
    if not run.task.reviewed:
        return Ended(Outcome.CLEAN, f"{summary}Nothing was reviewed, and {checks}.", "git log")
    ignored = len(history.review.findings) - len(history.open_findings) if history.review else 0
    excepted = f" but for {count(ignored, 'ignored finding')}" if ignored else ""
    reason = f"{summary}The review is clean{excepted}, and {checks}."
    return Ended(Outcome.CLEAN, reason, f"sandbox merge {sandbox.name}" if sandbox else "git log", history.done.tree)


async def _end(run: Run, ended: Ended, question: Question | None = None) -> Result:
    try:
        ended = run.record(replace(ended, left=await _leave(run)))
        run.publish()
    except OSError as error:
        if not is_disk_full(error):
            raise
    history = run.history
    return Result(
        ended.outcome,
        ended.label,
        ended.reason,
        ended.next,
        run.name,
        run.workspace.root,
        run.workspace.sandbox.branch if run.workspace.sandbox else await asyncio.to_thread(run.workspace.git.branch),
        run.file("ralph-log.md"),
        history.iterations_used,
        tuple(history.open_findings),
        history.ignored,
        tuple(history.disputes.values()),
        history.checked.results if history.checked else (),
        await _changes(run),
        history.usage,
        history.model_calls,
        tuple(history.notices),
        question,
    )


async def _leave(run: Run) -> str | None:
    """Put the work's files in order. What fails here, the next command does."""
    try:
        if not run.history.verified:
            await run.steward.leave(run.progress)
    except RalphError as error:
        run.record(Notice(str(error), lasting=True))
    with suppress(RalphError):
        if run.history.uncommitted_since and not run.workspace.sandbox:
            return await run.workspace.snapshot()
    return None


async def _changes(run: Run) -> tuple[Change, ...]:
    """A request's whole change, and for other work that of this command."""
    with suppress(RalphError, OSError):
        if not (isinstance(run.work, Request) or run.base):
            return tuple(await run.workspace.changes(run.history.first_tree, await run.workspace.current()))
        if run.history.task:
            return tuple(await run.workspace.changes(await run.diff_base(), await run.workspace.current()))
    return ()
