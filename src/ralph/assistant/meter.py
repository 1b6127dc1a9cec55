"""The limits on one task. It has no clock: a command and a model call each have their own, and the user may be slow."""

import asyncio
import time
from collections.abc import Callable

from ralph.agents.budget import require_budget
from ralph.assistant.sessions import Session
from ralph.config.settings import Settings
from ralph.errors import Stop
from ralph.journal.events import Event, ModelCalled, Usage, Waiting
from ralph.outcome import Outcome
from ralph.text import count


class Meter:
    """The agent's `Watch`. It also saves the session after each turn."""

    def __init__(self, session: Session, settings: Settings, record: Callable[[Event], object]) -> None:
        self._session, self._settings, self._record = session, settings, record
        self.usage = Usage()
        self.turns = 0

    def record(self, event: Event) -> None:
        self._record(event)
        if isinstance(event, ModelCalled):
            session = self._session
            self.usage, self.turns = self.usage + event.usage, self.turns + 1
            session.turns, session.cost = session.turns + 1, (Usage(cost=session.cost) + event.usage).cost
            session.save()

    async def permit(self) -> None:
        settings = self._settings
        if self.turns >= settings.max_turns:
            raise Stop(Outcome.CAPPED, f"It used its --max-turns of {count(settings.max_turns, 'turn')}.")
        require_budget(self.usage, settings.budget)

    def alive(self) -> None:
        """There is no idle timeout."""

    async def wait(self, reason: str, seconds: float) -> None:
        self._record(Waiting(reason, time.time() + seconds))
        await asyncio.sleep(seconds)
