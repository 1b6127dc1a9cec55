"""What the loop does."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal

from ralph.config.option import option


@dataclass(frozen=True)
class Check:
    """A shell command that must exit 0 before a review."""

    __pydantic_config__: ClassVar = {"extra": "forbid"}

    command: str
    folder: str = "."
    paths: tuple[str, ...] = ()
    """Globs. If any are given, the check runs only when the change touches a match."""
    timeout: float = 1800
    """Seconds."""
    retries: int = 0

    def __post_init__(self) -> None:
        # As it reads back from the journal, where a run looks to see whether its checks are the same.
        object.__setattr__(self, "timeout", float(self.timeout))
        object.__setattr__(self, "paths", (self.paths,) if isinstance(self.paths, str) else tuple(self.paths))
        if not self.command.strip():
            raise ValueError("a check needs a command")
        if self.timeout <= 0 or self.retries < 0:
            raise ValueError("a check's timeout must be above 0 and its retries at least 0")
        if self.folder.startswith("/") or ".." in self.folder.split("/"):
            raise ValueError("a check's folder must be inside the project")


@dataclass(frozen=True, kw_only=True)
class CheckOptions:
    checks: Sequence[Check | str] = option(
        (), "A command that must pass before a review. Repeatable.", flags=("--check",), metavar="CMD"
    )
    no_check: bool = option(False, "Run no checks, and don't look for a test command.")


@dataclass(frozen=True, kw_only=True)
class SetupOptions:
    setup: str | None = option(None, "A command that prepares a new sandbox. Unset, it is detected.", metavar="CMD")
    copy: Sequence[str] = option((), "An untracked file to copy into a new sandbox. Repeatable.", metavar="GLOB")


@dataclass(frozen=True, kw_only=True)
class LoopOptions:
    max_iterations: int = option(5, "Iterations for this command.", flags=("--max-iterations", "-n"), minimum=1)
    review: bool = option(False, "Start with the reviewer.", stored=False)
    fail_on: Literal["must", "should", "nit"] = option("should", "The least severe finding that blocks.")
    note: str | None = option(None, "A note for the developer's next pass, such as an answer.", stored=False)
    headless: bool = option(False, "Never ask. This is the default without a terminal.")
    warm_tokens: int = option(100_000, "The context size past which a role starts afresh.", flags=(), minimum=0)
