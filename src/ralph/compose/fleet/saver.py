"""Sends a run's state to the remote as it goes, so that another worker can take over from there."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace

from ralph.compose.batch.rows import Row
from ralph.compose.fleet.custody import Custody
from ralph.compose.fleet.states import read_run_folder
from ralph.config.settings import Settings
from ralph.journal.events import Event, PassEnded
from ralph.workspace.opening import look_at
from ralph.workspace.repository import Repository
from ralph.workspace.sandbox import Sandbox, lookup

INTERVAL = 60


class Saver:
    """A listener. It saves when a pass ends, and inside a long pass every `INTERVAL` seconds."""

    def __init__(self, custody: Custody, repository: Repository, settings: Settings, row: Row) -> None:
        self._custody = custody
        self._repository = repository
        self._settings = settings
        self._row = row
        self._saving: asyncio.Task[None] | None = None
        self._saved_at = time.monotonic()
        self.failure: Exception | None = None

    def __call__(self, event: Event) -> None:
        if isinstance(event, PassEnded) and (sandbox := self._sandbox):
            self._send(sandbox, lambda: asyncio.sleep(0, event.tree))

    async def keep_up(self) -> None:
        """For before a model call: nothing more is paid for until what has been is safe."""
        if time.monotonic() - self._saved_at > INTERVAL and (sandbox := self._sandbox):
            self._send(sandbox, lambda: self._snapshot(sandbox))
        await self._settled()

    async def finish(self) -> None:
        if sandbox := self._sandbox:
            self._send(sandbox, lambda: self._snapshot(sandbox))
            return await self._settled()
        await self._custody.save(replace(self._custody.state, row=self._row), {})

    @property
    def _sandbox(self) -> Sandbox | None:
        sandbox = lookup(self._repository, self._row.name)
        return sandbox if sandbox and sandbox.ready else None

    def _send(self, sandbox: Sandbox, snapshot: Callable[[], Awaitable[str]]) -> None:
        """The folder and HEAD are read at once, while the loop stands still, so that they agree with each other."""
        earlier, self._saved_at = self._saving, time.monotonic()
        folder, head, row = read_run_folder(sandbox.run_folder), sandbox.git.head()[0], replace(self._row)

        async def save() -> None:
            try:
                files = await snapshot()
                await (earlier or asyncio.sleep(0))
                if not self.failure:
                    await self._custody.save(replace(self._custody.state, row=row, head=head, files=files), folder)
            except Exception as error:
                self.failure = error

        self._saving = asyncio.create_task(save())

    async def _settled(self) -> None:
        # A push that is cut off may still arrive, and the next would then take it for another worker's.
        if self._saving:
            await asyncio.shield(self._saving)
        if self.failure:
            raise self.failure

    async def _snapshot(self, sandbox: Sandbox) -> str:
        with look_at(sandbox, self._settings) as workspace:
            return await workspace.snapshot()
