"""The Work seam: what is next, and is it done?"""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from ralph.config.prompts import Prompts
from ralph.journal.events import PassEnded
from ralph.journal.journal import Journal
from ralph.workspace.workspace import Workspace


@dataclass(frozen=True)
class Task:
    id: str
    title: str
    text: str
    """What the developer is asked for, and what the reviewer judges against."""
    reviewed: bool = True
    conversation: str | None = None
    """Tasks that name the same one continue the developer's conversation. By default each starts afresh."""
    origin: str | None = None
    """What the diff is against where there is no base branch. By default, the files as the task found them."""
    listed: bool = False
    """One of a list that records what is done: its attempts are capped, and if it comes up again it is done anew."""
    owes_review: bool = False
    """The work is not clean until this task's change has been reviewed, now or with a later task's."""
    develops: bool = True
    """False to check and review first, and call the developer only if that fails."""


@dataclass(frozen=True)
class Briefing:
    """What the developer is told besides the task. It may differ from pass to pass."""

    guidance: str = ""
    """Joins the system prompt, so it should be the same for every task."""
    context: str = ""
    """Joins the first message about a task."""
    news: str = ""
    """Joins every message."""
    conversation: str | None = None
    """Instead of the task's."""
    stay_warm: bool = False
    """Continue the conversation however large it is."""


@dataclass(frozen=True)
class Progress:
    """What a kind of work may consult."""

    workspace: Workspace
    journal: Journal
    prompts: Prompts
    folder: Path
    """The run's own, outside the work tree."""
    consult: Callable[[str, str], Awaitable[str]] | None = None
    """For a goal's `shortfall`: puts a system prompt and a message to the judge."""


class Work(Protocol):
    """After a crash any of these may be called again, so each must be safe to repeat."""

    @property
    def name(self) -> str:
        """The kind. A checkout has one run for each."""

    @property
    def defaults(self) -> Mapping[str, object]:
        """Settings whose default differs for this kind."""

    @property
    def files(self) -> Sequence[str]:
        """Files and folders that describe the work, which may change during a run without voiding a verdict."""

    async def next(self, progress: Progress) -> Task | None:
        """Asked before every iteration. None when all is done."""

    async def shortfall(self, task_id: str, progress: Progress) -> str | None:
        """Asked once the checks pass: why the task is not done yet, in words for the developer."""

    async def complete(self, task_id: str, progress: Progress) -> None:
        """The task passed its checks and its review."""


class Steward:
    """A base for work that takes more part in the run than `Work` asks. By default it takes none."""

    records: Sequence[str] = ()
    """Files and folders that are written during the run. A checkout's snapshots and commits leave them out."""

    async def brief(self, progress: Progress) -> Briefing:
        """Asked before each of the developer's passes."""
        return Briefing()

    async def after_pass(self, ended: PassEnded, progress: Progress) -> None:
        """The developer's pass is over and not yet committed. May raise `Stop`."""

    async def leave(self, progress: Progress) -> None:
        """The command is ending, for any reason."""

    def summary(self, progress: Progress) -> str:
        """Why there is nothing left to do, as a sentence without its full stop."""
        return "All the work is done"
