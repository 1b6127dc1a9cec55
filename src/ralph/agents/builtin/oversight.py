"""Whoever is there while the built-in agent works. In the loop that is nobody."""

from dataclasses import dataclass
from typing import Literal, Protocol


@dataclass(frozen=True)
class Action:
    """Something with an effect that a tool is about to do."""

    kind: Literal["create", "overwrite", "edit", "delete", "run", "check", "remember"]
    subject: str
    """A path, a command or a key."""
    old: str = ""
    new: str = ""

    @property
    def destructive(self) -> bool:
        return self.kind in ("overwrite", "edit", "delete", "run")


class Skipped(Exception):
    """The action is not to be done, and that is no failure. The model reads the message."""


class Overseer(Protocol):
    async def approve(self, action: Action) -> None:
        """May raise `Denied`, `Skipped` or `Stop`."""

    async def answer(self, question: str) -> str | None:
        """None if there is nobody to ask."""


class Unattended:
    async def approve(self, action: Action) -> None:
        """The confinement is what limits an unattended agent."""

    async def answer(self, question: str) -> str | None:
        return None
