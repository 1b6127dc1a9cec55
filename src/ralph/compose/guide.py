"""The person who steers a composition. Without one, it is headless."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol

Move = Literal["next", "skip", "previous", "pause"]


@dataclass(frozen=True)
class Preview:
    """The pull request that would be opened."""

    title: str
    body: str
    file: Path
    """Holds the body."""
    branch: str
    remote: str
    problem: str | None
    """Why the work is not clean, if it is not."""


class Guide(Protocol):
    async def choose(self, step: str, states: Mapping[str, str]) -> Move:
        """Asked between steps. `step` is the one that would run next."""

    async def answer(self, role: str, question: str) -> str | None:
        """None pauses. An empty answer leaves it to the role."""

    async def confirm(self, preview: Preview) -> bool:
        """Whether to push and open it."""
