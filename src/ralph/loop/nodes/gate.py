"""Ask whether to go on. The node runs again from its top when the answer comes, so all before that is repeatable."""

from langgraph.types import interrupt

from ralph.errors import Stop
from ralph.journal.events import Noted
from ralph.loop.gate import Decision
from ralph.loop.ignoring import set_ignored, take_users_edits
from ralph.loop.nodes.pick import at_cap
from ralph.loop.run import Run
from ralph.outcome import Outcome
from ralph.text import count


async def gate(run: Run) -> str:
    history = run.history
    take_users_edits(run)
    if not history.blocking:
        return "done"
    if at_cap(run):
        return "pick"
    decision = Decision(**interrupt({"findings": [finding.id for finding in history.open_findings]}))
    _apply(run, decision)
    if decision.action == "stop":
        raise Stop(Outcome.STOPPED, f"Stopped with {count(len(history.blocking), 'blocking finding')} open.")
    if not history.blocking:
        return "done"
    return "gate" if decision.action == "ask" else "pick"


def _apply(run: Run, decision: Decision) -> None:
    history = run.history
    if decision.ignore or decision.unignore:
        kept = [finding for finding in history.ignored if finding.id not in decision.unignore]
        set_ignored(run, [*kept, *(f for f in history.open_findings if f.id in decision.ignore)])
    if decision.note and decision.note not in history.notes:
        run.record(Noted(decision.note))
