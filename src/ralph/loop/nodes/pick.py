"""Choose the task, and what it needs next. Every iteration begins here, past the cap and the guards."""

from ralph.errors import Stop
from ralph.journal.events import IterationStarted, TaskStarted
from ralph.journal.history import History
from ralph.loop.guards import permit_development
from ralph.loop.run import Run
from ralph.outcome import Outcome
from ralph.text import count, digest, one_line
from ralph.work.seam import Task

END = "end"


async def pick(run: Run) -> str:
    if not (task := await run.work.next(run.progress)):
        return END
    await _take_up(run, task)
    history = run.history
    if run.settings.review and history.iterations_used < 1:
        return begin_iteration(run, develops=False)
    if history.phase == "developing" and history.iterations_used > 0:
        return "develop"
    settled = history.phase == "verifying" or (history.phase == "reviewed" and not history.blocking)
    if settled and not (history.notes and history.iterations_used < 1):
        return "commit"
    return begin_iteration(run, develops=True)


async def _take_up(run: Run, task: Task) -> None:
    version, current = digest(task.id, task.text, task.reviewed), run.history.task
    if not current or current.digest != version:
        origin = task.origin or await run.workspace.current()
        run.record(TaskStarted(task.id, task.title, task.text, version, origin, task.conversation, task.reviewed))


def at_cap(run: Run) -> bool:
    return run.history.iterations_used >= run.settings.max_iterations


def begin_iteration(run: Run, *, develops: bool) -> str:
    if at_cap(run):
        raise Stop(
            Outcome.CAPPED, f"{_what_is_open(run.history)} after {count(run.history.iterations_used, 'iteration')}."
        )
    if develops:
        permit_development(run.journal, run.settings)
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
