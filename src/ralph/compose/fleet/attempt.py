"""One worker's go at one request: take it over, run the same composition as anywhere, and hand the state back."""

import asyncio
from dataclasses import dataclass, replace

from ralph.compose.api import Composer
from ralph.compose.batch.pacing import Budget, Throttle
from ralph.compose.batch.rows import Row
from ralph.compose.fleet.custody import Custody
from ralph.compose.fleet.orders import Order, may_travel
from ralph.compose.fleet.saver import Saver
from ralph.compose.fleet.states import restore
from ralph.config.settings import Settings
from ralph.errors import Stop
from ralph.journal.journal import Listener
from ralph.loop.target import locate
from ralph.outcome import Outcome
from ralph.workspace.repository import Repository


@dataclass
class Attempt:
    order: Order
    custody: Custody
    repository: Repository
    given: Settings
    """The worker's own flags, which come before the submitter's."""
    throttle: Throttle
    row: Row
    _saver: Saver | None = None

    async def run(self) -> None:
        order, state, root = self.order, self.custody.state, self.repository.git.root
        settings = Settings(**{**may_travel(order.flags), **self.given.given, "headless": True})
        target = await asyncio.to_thread(locate, root, order.name, settings, create=True, base=state.base)
        if state.head:
            await restore(target, state, self.custody.commit)
        self._saver = saver = Saver(self.custody, self.repository, target.settings, self.row)
        budget = Budget(order.budget, self.row.usage)

        async def pace() -> None:
            try:
                await saver.keep_up()
            except Exception as error:
                raise Stop(Outcome.GUARD, str(error)) from error
            await self.throttle.pace(budget)

        composer = Composer(order.composition, order.name, order.request, settings, root, state.base, role=order.role)
        listeners: list[Listener] = [self.row, budget, self.throttle, saver]
        await self.row.follow(replace(composer, issue=order.issue, listeners=listeners, pace=pace))

    async def hand_back(self) -> None:
        """If the sandbox was never restored, the remote's state is still the best that there is."""
        if self._saver:
            await self._saver.finish()
