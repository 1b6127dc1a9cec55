"""The developer's pass."""

from functools import partial

from ralph.errors import Stop
from ralph.journal.events import PassEnded, SentBack
from ralph.loop.briefs import developer_words
from ralph.loop.nodes.commit import commit_developers_work
from ralph.loop.passes import Pass, run_pass
from ralph.loop.run import Run
from ralph.outcome import Outcome
from ralph.text import one_line


async def develop(run: Run) -> str:
    history, topic = run.history, run.task.conversation or run.task.digest
    id = f"{history.iteration}-developer-{run.task.digest}"
    ended = await run_pass(run, Pass(id, run.developer, topic, partial(developer_words, run)))
    if ended.status in ("blocked", "question"):
        await commit_developers_work(run)
        raise _needs_the_user(ended)
    if ended.status == "cut" and history.attempts and history.attempts[-1].before == ended.tree:
        if history.phase != "sent back":
            run.record(SentBack(history.iteration, f"The last pass was cut short and changed nothing. {ended.reason}"))
        return "pick"
    return "commit"


def _needs_the_user(ended: PassEnded) -> Stop:
    said = one_line(ended.reason, 2000) or "It gave no reason."
    if ended.status == "blocked":
        return Stop(Outcome.BLOCKED, f"The developer is blocked: {said}", '--note "…"')
    return Stop(Outcome.NEEDS_DECISION, f"The developer asks: {said}", '--note "…"')
