"""The developer's pass."""

from functools import partial

from ralph.errors import Stop
from ralph.journal.events import Notice, PassEnded, SentBack
from ralph.journal.history import Thread
from ralph.loop.briefs import developer_words
from ralph.loop.nodes.commit import commit_developers_work
from ralph.loop.passes import Pass, Words, run_pass
from ralph.loop.run import Run
from ralph.outcome import Outcome
from ralph.text import one_line
from ralph.work.seam import Briefing
from ralph.workspace.backups import back_up


async def develop(run: Run) -> str:
    history, ended = run.history, await _developers_pass(run)
    try:
        await run.steward.after_pass(ended, run.progress)
        if ended.status in ("blocked", "question"):
            raise _needs_the_user(ended)
    except Stop:
        await commit_developers_work(run)
        raise
    if ended.status == "cut" and history.attempts and history.attempts[-1].before == ended.tree:
        if history.phase != "sent back":
            run.record(SentBack(history.iteration, f"The last pass was cut short and changed nothing. {ended.reason}"))
        return "pick"
    return "commit"


async def _developers_pass(run: Run) -> PassEnded:
    history, briefing = run.history, await run.steward.brief(run.progress)
    id, topic = f"{history.iteration}-developer-{run.task.digest}", run.task.conversation or run.task.digest
    if run.settings.backup and not run.workspace.sandbox and id not in (*history.open_passes, *history.passes):
        run.record(Notice(f"Backed up to the branch {await back_up(run.workspace, history.iteration)}."))
    words = partial(_words, run, briefing)
    return await run_pass(
        run, Pass(id, run.developer, briefing.conversation or topic, words, stay_warm=briefing.stay_warm)
    )


async def _words(run: Run, briefing: Briefing, thread: Thread | None) -> Words:
    words = await developer_words(run, thread)
    context = "" if thread and thread.task == run.task.digest else briefing.context
    return Words(
        _joined(words.system, briefing.guidance),
        _joined(words.message, briefing.news, briefing.context),
        words.followup and _joined(words.followup, briefing.news, context),
    )


def _joined(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))


def _needs_the_user(ended: PassEnded) -> Stop:
    said = one_line(ended.reason, 2000) or "It gave no reason."
    if ended.status == "blocked":
        return Stop(Outcome.BLOCKED, f"The developer is blocked: {said}", '--note "…"')
    return Stop(Outcome.NEEDS_DECISION, f"The developer asks: {said}", '--note "…"')
