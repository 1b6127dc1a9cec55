"""The Gate seam: continue, ignore or stop?"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, Protocol

from ralph.review.disputes import Dispute
from ralph.review.findings import Finding


@dataclass(frozen=True)
class Question:
    """Asked after a review with blocking findings, while iterations are left."""

    iteration: int
    max_iterations: int
    findings: tuple[Finding, ...]
    """Those that are not ignored, the most severe first."""
    ignored: tuple[Finding, ...]
    disputes: tuple[Dispute, ...]
    diff: Callable[[], str] = field(repr=False, compare=False)
    """Returns the change under review."""


@dataclass(frozen=True)
class Decision:
    action: Literal["continue", "stop", "ask"] = "continue"
    """`ask` makes the changes below and asks again, unless nothing blocks any more."""
    ignore: tuple[str, ...] = ()
    """Ids of findings."""
    unignore: tuple[str, ...] = ()
    note: str = ""
    """For the developer."""


class Gate(Protocol):
    async def decide(self, question: Question) -> Decision | None:
        """None pauses the run. Any process can then give the decision to `Loop.run`."""


class Headless:
    async def decide(self, question: Question) -> Decision:
        return Decision()


class Pause:
    async def decide(self, question: Question) -> None:
        return None
