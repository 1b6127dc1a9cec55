"""What loops share: money, the provider's patience, and the cores."""

import asyncio
import os
import re
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from ralph.agents.budget import require_budget
from ralph.journal.events import Event, ModelCalled, PassStarted, Usage, Waiting

_TOO_FAST = re.compile(r"(?i)answered (?:429|529)|rate.?limit|overloaded")
_FIRST_GAP, _LONGEST_GAP, _EASING = 0.25, 30.0, 0.95
_LONGEST_START = 1.0


class Budget:
    """A listener."""

    def __init__(self, limit: float | None, spent: Usage | None = None) -> None:
        self._limit = limit
        self._spent = spent or Usage()

    def __call__(self, event: Event) -> None:
        if isinstance(event, ModelCalled):
            self._spent += event.usage

    def require_some(self) -> None:
        require_budget(self._spent, self._limit)


class Throttle:
    """A listener. A 429 holds all calls back and doubles the gap between them; each answer narrows it again."""

    def __init__(self, per_minute: float | None = None) -> None:
        self._held_until = 0.0
        self._least = 60 / per_minute if per_minute else 0.0
        self._gap = self._last = 0.0
        self._line = asyncio.Lock()

    def __call__(self, event: Event) -> None:
        if isinstance(event, ModelCalled):
            self._gap *= _EASING
        elif isinstance(event, Waiting) and _TOO_FAST.search(event.reason):
            # The calls that were already under way are refused too, and say nothing new.
            if event.ts >= self._held_until:
                self._gap = min(max(2 * self._gap, 2 * self._least, _FIRST_GAP), _LONGEST_GAP)
            self._held_until = max(self._held_until, event.until)

    async def turn(self) -> None:
        async with self._line:
            while (left := max(self._held_until, self._last + max(self._gap, self._least)) - time.time()) > 0:
                await asyncio.sleep(min(left, 30))
            self._last = time.time()

    async def pace(self, budget: Budget) -> None:
        budget.require_some()
        await self.turn()
        budget.require_some()


class Ramp:
    """Lets a few requests start at a time. Started together they would stay in step, and so all want the cores at
    once and then all wait for the model at once."""

    def __init__(self) -> None:
        self._places = asyncio.Semaphore(os.cpu_count() or 1)

    @asynccontextmanager
    async def start(self) -> AsyncIterator[Callable[[Event], None]]:
        """Gives a listener. The place is free at the first pass, or sooner if set-up takes long."""
        await self._places.acquire()
        held = [True]

        def leave() -> None:
            if held and held.pop():
                self._places.release()

        timer = asyncio.get_running_loop().call_later(_LONGEST_START, leave)
        try:
            yield lambda event: leave() if isinstance(event, PassStarted) else None
        finally:
            timer.cancel()
            leave()
