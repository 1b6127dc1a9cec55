"""What a composition leaves its caller with."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ralph.journal.events import Usage
from ralph.loop.result import Result
from ralph.outcome import Outcome


@dataclass(frozen=True)
class Composed:
    outcome: Outcome
    """`CLEAN` if every step is over and, where one of them is the loop, the work is still clean."""
    reason: str
    next: str
    """The command to run next."""
    name: str
    composition: str
    path: Path
    branch: str | None
    steps: dict[str, str]
    """Each step's state."""
    clean: bool
    """It ended on the files of a clean verdict. A composition without a ralph step can be complete but not clean."""
    label: str
    """The outcome in words: `complete` where it is `CLEAN` and the work is not."""
    usage: Usage
    """Of this command, as is `model_calls`."""
    model_calls: int
    pushed: bool = False
    """The remote has the branch as it is now."""
    pull_request: str | None = None
    loop: Result | None = None
    """Of the last ralph step, if this command ran one."""

    @property
    def exit_code(self) -> int:
        return int(self.outcome)

    def to_json(self) -> dict[str, Any]:
        plain = {"outcome": self.label, "exit_code": self.exit_code, "path": str(self.path), "usage": vars(self.usage)}
        return {**vars(self), **plain, "loop": self.loop and self.loop.to_json()}
