"""A worker's right to a request's state on the remote. Whoever claims it last has it, and the others find out."""

import asyncio
from dataclasses import dataclass, replace

from ralph.compose.batch.rows import Row
from ralph.compose.fleet.orders import Order
from ralph.compose.fleet.parcels import read_folder
from ralph.compose.fleet.remote import Remote
from ralph.compose.fleet.states import State, ref_of
from ralph.errors import Stop
from ralph.outcome import Outcome

# Work that is paid for is worth waiting some minutes for the remote.
_PAUSES = (0.5, 2, 5, 15, 30, 60, 60, 60, 60)


class Superseded(Stop):
    def __init__(self, name: str) -> None:
        super().__init__(Outcome.STOPPED, f"Another worker has taken over {name}.")


@dataclass
class Custody:
    remote: Remote
    state: State
    commit: str

    @classmethod
    async def claim(cls, remote: Remote, order: Order, workflow: str, epoch: tuple[float, int]) -> "Custody":
        """From here on, a push by any earlier worker is refused."""
        git, ref = remote.repository.git, ref_of(order.name)
        while True:
            tip = await remote.latest(ref)
            last = await asyncio.to_thread(State.read, git, tip) if tip else None
            if last and last.epoch >= epoch:
                raise Superseded(order.name)
            state = _continuing(last, State(order.key, order.base, workflow, epoch, Row(order.name)))
            folder = await asyncio.to_thread(read_folder, git, tip, "run") if tip and state.head else {}
            commit = await asyncio.to_thread(state.commit, git, folder, tip)
            # It fails if the last worker got in one more save, which is then the better state to start from.
            if await remote.swap(ref, tip, commit) == commit:
                return cls(remote, state, commit)

    async def save(self, state: State, folder: dict[str, bytes]) -> None:
        commit = await asyncio.to_thread(state.commit, self.remote.repository.git, folder, self.commit)
        if await self.remote.swap(ref_of(state.row.name), self.commit, commit, _PAUSES) != commit:
            raise Superseded(state.row.name)
        self.state, self.commit = state, commit


def _continuing(last: State | None, new: State) -> State:
    """Another request starts afresh. The same one goes on, and within one workflow so does its spending."""
    if not last or last.key != new.key or not last.head:
        return new
    row = last.row if last.workflow == new.workflow else replace(new.row, iteration=last.row.iteration)
    return replace(last, workflow=new.workflow, epoch=new.epoch, row=row)
