"""How a command ends."""

from enum import IntEnum


class Outcome(IntEnum):
    """The exit status of every command, and the verdict in the library's result."""

    CLEAN = 0
    CAPPED = 1
    BLOCKED = 2
    NEEDS_DECISION = 3
    STOPPED = 4
    GUARD = 5
    AGENT_FAILED = 6
    USAGE = 64
    BUG = 70
    INTERRUPTED = 130

    @property
    def label(self) -> str:
        return self.name.lower().replace("_", " ")

    def describe(self, *, reviewed: bool) -> str:
        """Work that no reviewer has seen is complete, not clean."""
        return "complete" if self is Outcome.CLEAN and not reviewed else self.label
