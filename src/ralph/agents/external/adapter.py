"""What is particular to one agent CLI."""

import json
import os
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

from ralph.agents.external.allowed import Rule, Toolset
from ralph.agents.external.home import Home, Layout
from ralph.agents.external.report import Report
from ralph.agents.seam import Brief
from ralph.config.settings import Settings

Json = dict[str, Any]


@dataclass(frozen=True)
class Job:
    """One start of a CLI."""

    brief: Brief
    settings: Settings
    model: str | None
    root: Path
    home: Home
    session: str | None = None
    """The CLI's id for the conversation to resume."""
    confined: bool = True
    on_host: bool = True
    subagents: Mapping[str, str] = field(default_factory=dict)
    """The prompt of each, if the brief delegates."""

    @property
    def writes(self) -> bool:
        return self.brief.access == "write"

    @property
    def judges(self) -> bool:
        """A goal's judge changes nothing, but must run whatever command the goal is about."""
        return self.brief.role == "judge" and self.brief.access == "read"


class Adapter(ABC):
    """The class describes a CLI. An instance starts it once, and tells `report` what it prints."""

    name: ClassVar[str]
    program: ClassVar[str]
    layout: ClassVar[Layout] = Layout()
    supports: ClassVar[frozenset[str]] = frozenset()
    """Those settings of `fit.OPTIONAL` that it can honour."""
    toolset: ClassVar[Toolset | None] = None
    keys: ClassVar[tuple[str, ...]] = ()
    """Variables that pay instead of its login."""
    variables: ClassVar[tuple[str, ...]] = ()
    """Prefixes of the further variables that it is given, secret or not."""
    login: ClassVar[tuple[str, ...]] = ()
    """The arguments that log in without a browser on the same machine."""
    takes_system_prompt: ClassVar[bool] = False
    unpacks: ClassVar[bool] = False
    """Its first start writes programs to the user's cache, which a confined start may not."""
    obeys_its_folder: ClassVar[bool] = False
    """It cannot be told to ignore a project's agent files, so as a reviewer it is started elsewhere."""

    def __init__(self, job: Job, report: Report) -> None:
        self.job = job
        self.report = report

    @classmethod
    def payer(cls) -> str:
        return next((key for key in cls.keys if os.environ.get(key)), "its login")

    @abstractmethod
    def arguments(self, extra: Sequence[str]) -> list[str]:
        """`extra` are the user's own. The prompt goes to stdin."""

    def environment(self) -> dict[str, str]:
        return {}

    def reads(self) -> list[Path]:
        """The user's files that it may read in place, on the host."""
        # A folder that was made after the run began is not among those that every command may read.
        return [*self.job.home.reads, *([xdg("cache") / self.name] if self.unpacks else [])]

    def prompt(self, text: str) -> str:
        return text

    def hear(self, line: str) -> None:
        try:
            event = json.loads(line)
        except ValueError:
            event = None
        if not isinstance(event, dict):
            return self.report.stray(line)
        try:
            self.event(event)
        except (LookupError, TypeError, AttributeError, ValueError):
            # A new release may reshape an event. If it was the result, the pass fails for want of one.
            self.report.stray(f"An event was not understood: {line}")

    @abstractmethod
    def event(self, event: Json) -> None: ...

    def poll(self) -> None:  # noqa: B027
        """Look at what the CLI writes to files and leaves out of its events."""

    def ended(self, status: int | None) -> None:  # noqa: B027
        """`status` is None if Ralph ended it."""

    def rules(self) -> list[Rule]:
        assert self.toolset
        if self.job.judges:
            return self.toolset.rules("write", "Read,Bash")
        return self.toolset.rules(self.job.brief.access, self.job.settings.allowed_tools)

    def inherited(self) -> dict[str, str]:
        wanted = (*self.keys, *self.variables)
        return {name: value for name, value in os.environ.items() if name.startswith(wanted)}


def xdg(kind: str) -> Path:
    return Path(
        os.environ.get(f"XDG_{kind.upper()}_HOME") or Path.home() / (".local/state" if kind == "state" else f".{kind}")
    )


def flags(values: Mapping[str, object]) -> list[str]:
    """Each flag that has a value. Joined by `=`, so that a list flag swallows nothing and no value reads as a flag."""
    return [f"{flag}={value}" for flag, value in values.items() if value is not None]
