"""What becomes of the files that a step changed."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from ralph.journal.events import CheckResult, Committed
from ralph.loop.run import Run
from ralph.workspace.commits import Before, commit_work
from ralph.workspace.merging import require_settled


async def commit(run: Run, message: str, before: Before) -> CheckResult | None:
    """Returns the rejection, if there is one. In a checkout, the user's uncommitted changes stay so."""
    workspace = run.workspace
    await asyncio.to_thread(require_settled, workspace)
    done = await commit_work(workspace, message, None if workspace.sandbox else before)
    if not done.rejection and (done.head != before.head or run.history.uncommitted_since):
        changes = await workspace.changes(before.head, done.head)
        run.record(Committed(run.history.iteration, done.head, done.tree, tuple(changes)))
    return done.rejection


@asynccontextmanager
async def undone(run: Run, role: str, but: str = "") -> AsyncIterator[None]:
    """For a role that may only add the file `but`. In a checkout a change may be the user's, so there it stays."""
    workspace, tree = run.workspace, await run.workspace.current()
    try:
        yield
    finally:
        written = await workspace.changes(tree, await workspace.snapshot()) if workspace.sandbox else []
        if any((change.path, change.status) != (but, "A") for change in written):
            await run.undo(tree, (change.path for change in written), f"while the {role} worked")
