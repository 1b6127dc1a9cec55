"""What the user edits in a checkout between two commands is theirs, though the first left work to be committed."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from ralph.journal.events import UserEdited
from ralph.loop.run import Run
from ralph.text import one_line
from ralph.workspace.interim import as_left, stamp_at_exit, with_users_edits


@asynccontextmanager
async def users_edits_set_aside(run: Run) -> AsyncIterator[None]:
    if run.workspace.sandbox:
        yield
        return
    await _set_aside(run, stamp := run.folder / "exited")
    with stamp_at_exit(stamp):
        yield


async def _set_aside(run: Run, stamp: Path) -> None:
    workspace, history = run.workspace, run.history
    if not (since := history.uncommitted_since):
        return
    now = await workspace.current()
    left = history.left or await asyncio.to_thread(as_left, workspace, since.tree, now, stamp)
    if left == now:
        return
    run.record(UserEdited(await asyncio.to_thread(with_users_edits, workspace, since.tree, left, now), now))
    if names := one_line(", ".join(change.path for change in await workspace.changes(left, now))):
        workspace.tell(f"What changed in {names} since the last command counts as yours, and is not committed.")
