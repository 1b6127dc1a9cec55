"""Commit what the pass left uncommitted. In a sandbox that includes manual edits; in a checkout it never does."""

import asyncio

from ralph.errors import Stop
from ralph.journal.events import Checked, Committed
from ralph.loop.run import Run
from ralph.outcome import Outcome
from ralph.work.answers import commit_message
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
    ended = history.development
    developed = since and ended and ended.iteration == history.iteration
    message = commit_message(ended.text, run.task.title) if ended and developed else "Keep manual edits"
    if workspace.sandbox:
        if await asyncio.to_thread(workspace.git.branch) != workspace.sandbox.branch:
            raise Stop(
                Outcome.GUARD, f"The sandbox left its branch. Run `git switch {workspace.sandbox.branch}` in it."
            )
        done = await commit_work(workspace, message)
    elif since and developed:
        done = await commit_work(workspace, message, Before(since.head, since.tree))
    else:
        done = Commit((await asyncio.to_thread(workspace.git.head))[0], await workspace.current())
    if not done.rejection and (since or not last or (last.commit, last.tree) != (done.head, done.tree)):
        previous = since.head if since else last.commit if last else done.head
        changes = await workspace.changes(previous, done.head)
        run.record(Committed(history.iteration, done.head, done.tree, tuple(changes)))
    return done
