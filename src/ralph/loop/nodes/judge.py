"""Is the task far enough along to be worth a review?"""

from dataclasses import replace
from functools import partial

from ralph.errors import Stop
from ralph.journal.events import SentBack
from ralph.loop.consulting import consult
from ralph.loop.run import Run
from ralph.outcome import Outcome


async def judge(run: Run) -> str:
    if run.history.phase == "sent back":
        return "pick"
    progress = replace(run.progress, consult=partial(consult, run) if run.judge else None)
    if reason := await run.work.shortfall(run.task.id, progress) or await _obvious_shortfall(run):
        run.record(SentBack(run.history.iteration, reason))
        return "pick"
    return "review" if run.task.reviewed else "done"


async def _obvious_shortfall(run: Run) -> str | None:
    history = run.history
    if not run.task.reviewed:
        cut = history.development and history.development.status == "cut" and history.development.reason
        return f"The last pass was cut short. {cut} Carry on from where it stopped." if cut else None
    if await run.workspace.changes(await run.diff_base(), await run.workspace.current()):
        return None
    if not run.task.text:
        raise Stop(Outcome.CAPPED, f"There is nothing to review: no file differs from {run.base or 'HEAD'}.")
    if run.task.listed:
        return (
            "No file has changed, so there is nothing to review. If none has to, use BLOCKED to have the user tick it."
        )
    return "No file differs from the base, so there is nothing to review."
