"""The limits on one pass: time, silence, turns and money."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from ralph.agents.budget import is_spent, require_budget
from ralph.errors import PassCut
from ralph.journal.events import Usage, Waiting
from ralph.loop.run import Run
from ralph.text import count, dollars, duration


class PassWatch:
    def __init__(self, run: Run, pass_id: str) -> None:
        self._run = run
        self._id = pass_id
        self._now = asyncio.get_running_loop().time
        self._left = run.settings.timeout * 60
        self._deadline = 0.0
        self._timer: asyncio.Timeout | None = None
        self._waits = 0

    @asynccontextmanager
    async def timing(self) -> AsyncIterator[None]:
        """Raises `PassCut` when the pass's time is up, or it has been silent too long."""
        settings, self._deadline = self._run.settings, self._now() + self._left
        try:
            async with asyncio.timeout(None) as self._timer:
                self.alive()
                yield
        except TimeoutError:
            if not self._timer or not self._timer.expired():
                raise
            if self._now() >= self._deadline:
                raise PassCut(f"It ran past its --timeout of {duration(settings.timeout * 60)}.") from None
            raise PassCut(f"It was silent for its --idle-timeout of {duration(settings.idle_timeout * 60)}.") from None
        finally:
            self._timer, self._left = None, self._deadline - self._now()

    def alive(self) -> None:
        if self._timer and not self._timer.expired():
            silence = self._now() + self._run.settings.idle_timeout * 60
            self._timer.reschedule(None if self._waits else min(self._deadline, silence))

    @asynccontextmanager
    async def _clock_stopped(self) -> AsyncIterator[None]:
        began, self._waits = self._now(), self._waits + 1
        self.alive()
        try:
            yield
        finally:
            self._deadline, self._waits = self._deadline + self._now() - began, self._waits - 1
            self.alive()

    async def wait(self, reason: str, seconds: float) -> None:
        until = self._run.record(Waiting(reason, time.time() + seconds)).until
        async with self._clock_stopped():
            # By the wall clock, which unlike the event loop's goes on while a laptop sleeps.
            while (left := until - time.time()) > 0:
                await asyncio.sleep(min(left, 30))

    async def permit(self) -> None:
        settings, history = self._run.settings, self._run.history
        require_budget(history.usage, settings.budget)
        if is_spent(history.pass_usage.get(self._id, Usage()), settings.pass_budget):
            raise PassCut(f"It spent its --pass-budget of {dollars(settings.pass_budget)}.")
        if history.pass_turns[self._id] >= settings.max_turns:
            raise PassCut(f"It used its --max-turns of {count(settings.max_turns, 'turn')}.")
        if self._run.pace:
            async with self._clock_stopped():
                await self._run.pace()

    async def wait_for_the_hour(self) -> None:
        settings, ledger = self._run.settings, self._run.ledger
        while until := ledger.free_at(passes=settings.calls, tokens=settings.tokens_per_hour):
            passes, tokens = ledger.used()
            reason = f"The hourly limit is reached, at {count(passes, 'pass')} and {count(tokens, 'token')}."
            await self.wait(reason, until - time.time())
            self._run.workspace.forget()
