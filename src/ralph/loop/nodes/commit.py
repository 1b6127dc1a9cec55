"""Commit what the pass left uncommitted. In a sandbox that includes manual edits; in a checkout it never does."""

import asyncio
import re

from ralph.errors import Stop
from ralph.journal.events import Checked, Committed
from ralph.loop.run import Run
from ralph.outcome import Outcome
from ralph.text import clip, one_line
from ralph.work.answers import without_signals
from ralph.workspace.commits import Before, Commit, commit_work


async def commit(run: Run) -> str:
    done, history = await commit_developers_work(run), run.history
    if not done.rejection:
        return "check"
    rejected = Checked(history.iteration, done.tree, "", (done.rejection,))
    if history.phase != "failed":
        run.record(rejected)
    return "pick"


async def commit_developers_work(run: Run) -> Commit:
    workspace, history = run.workspace, run.history
    since, last = history.uncommitted_since, history.committed
    developed = bool(since and history.development and history.development.iteration == history.iteration)
    if workspace.sandbox:
        if await asyncio.to_thread(workspace.git.branch) != workspace.sandbox.branch:
            raise Stop(
                Outcome.GUARD, f"The sandbox left its branch. Run `git switch {workspace.sandbox.branch}` in it."
            )
        done = await commit_work(workspace, _message(run) if developed else "Keep manual edits")
    elif since and developed:
        done = await commit_work(workspace, _message(run), Before(since.head, since.tree))
    else:
        done = Commit((await asyncio.to_thread(workspace.git.head))[0], await workspace.current())
    if not done.rejection and (since or not last or (last.commit, last.tree) != (done.head, done.tree)):
        previous = since.head if since else last.commit if last else done.head
        changes = await workspace.changes(previous, done.head)
        run.record(Committed(history.iteration, done.head, done.tree, tuple(changes)))
    return done


def _message(run: Run) -> str:
    """The developer is asked to begin its answer with a subject line."""
    answer = run.history.development.text if run.history.development else ""
    first, _, body = without_signals(answer).partition("\n")
    subject = re.sub(r"(?i)^[#* ]*(?:commit(?: message)?|subject)?(?:(?<=[a-z]):)?[* ]+|\*+$", "", first).strip()
    if len(subject.split()) < 2 or len(subject) > 100 or subject.upper().startswith("DISPUTE"):
        subject, body = run.task.title, f"{first}\n{body}" if len(first.split()) > 1 else body
    return f"{one_line(subject, 100)}\n\n{clip(body.strip(), 4000)}".strip()
