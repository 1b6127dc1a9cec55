"""Choose the task, and what it needs next. Every iteration begins here, past the cap and the guards."""

import asyncio

from ralph.errors import Stop
from ralph.journal.events import IterationStarted, Notice, TaskStarted
from ralph.journal.history import History
from ralph.loop.guards import permit_development
from ralph.loop.nodes.review import stands
from ralph.loop.run import Run
from ralph.outcome import Outcome
from ralph.text import count, digest, one_line
from ralph.work.seam import Task

END = "end"


async def pick(run: Run) -> str:
    if not (task := await run.work.next(run.progress)):
        return END
    history = run.history
    cut_off = history.phase == "developing" and history.iterations_used > 0
    if task.listed and _is_new(run, task):
        return await _begin_listed(run, task, cut_off)
    if _is_new(run, task):
        await _take_up(run, task)
    if run.settings.review and history.iterations_used < 1:
        return begin_iteration(run, develops=False)
    if history.phase == "developing" and cut_off:
        return "develop"
    settled = history.phase == "verifying" or (history.phase == "reviewed" and not history.blocking)
    # A review that still stands records nothing, so the phase alone does not show that verifying is over.
    if settled and history.blocking and await stands(run, await run.workspace.current(), await run.diff_base()):
        settled = False
    if settled and not (history.notes and history.iterations_used < 1):
        return "commit"
    return begin_iteration(run, develops=True)


def _version(task: Task) -> str:
    return digest(task.id, task.text, task.reviewed)


def _is_new(run: Run, task: Task) -> bool:
    current, anew = run.history.task, task.listed or not task.develops
    return not current or current.digest != _version(task) or (anew and run.history.task_done)


async def _begin_listed(run: Run, task: Task, cut_off: bool) -> str:
    """The cap comes first, so that a task's diff starts where its work does. A cut-off iteration is used again."""
    if not cut_off:
        _stop_at_cap(run)
    if run.history.task_passes and run.task.id == task.id and not run.history.task_done:
        run.record(Notice(f"Reworded while it was under way: {task.title}", lasting=True))
    await _take_up(run, task)
    if not cut_off:
        return begin_iteration(run, develops=True)
    run.record(IterationStarted(run.history.iteration, True))
    return "develop"


async def _take_up(run: Run, task: Task) -> None:
    origin = task.origin or await run.workspace.current()
    if task.owes_review and not run.history.unreviewed_since:
        # The review may come weeks later, after git would have pruned it.
        await asyncio.to_thread(run.workspace.git, "update-ref", f"refs/ralph/unreviewed/{digest(run.name)}", origin)
    kind = (task.conversation, task.reviewed, task.listed, task.owes_review, task.develops)
    run.record(TaskStarted(task.id, task.title, task.text, _version(task), origin, *kind))


def at_cap(run: Run) -> bool:
    return run.history.iterations_used >= run.settings.max_iterations


def _stop_at_cap(run: Run) -> None:
    history = run.history
    if at_cap(run):
        reason = f"{_what_is_open(history)} after {count(history.iterations_used, 'iteration')}."
        tally = history.tally
        left = f" Open: {tally.open:,} of {count(tally.total, 'task')}." if tally and tally.open else ""
        raise Stop(Outcome.CAPPED, reason + left)


def _stop_after_attempts(run: Run) -> None:
    history = run.history
    if run.task.listed and history.task_passes >= run.settings.max_attempts:
        tried = f"{one_line(run.task.title, 100)} has had its --max-attempts of {history.task_passes}."
        advice = "Reword, split or tick it, or help it along."
        raise Stop(Outcome.GUARD, f"{tried} {_what_is_open(history)}. {advice}", '--note "…"')


def begin_iteration(run: Run, *, develops: bool) -> str:
    _stop_at_cap(run)
    if develops:
        permit_development(run.journal, run.settings)
        _stop_after_attempts(run)
    run.record(IterationStarted(run.history.iteration + 1, develops))
    return "develop" if develops else "commit"


def _what_is_open(history: History) -> str:
    if history.phase == "failed" and history.checked:
        return f"`{one_line(history.checked.failures[0].command, 80)}` fails"
    if history.phase == "sent back":
        return f"The task is not done ({one_line(history.sent_back).rstrip('.')})"
    if history.blocking:
        return f"{count(len(history.blocking), 'blocking finding')} open"
    return "The files changed while they were being verified" if history.phase == "reviewed" else "Work is still open"
