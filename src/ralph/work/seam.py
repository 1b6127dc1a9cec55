"""The Work seam: what is next, and is it done?"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from ralph.config.prompts import Prompts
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


@dataclass(frozen=True)
class Progress:
    """What a kind of work may consult."""

    workspace: Workspace
    journal: Journal
    prompts: Prompts
    folder: Path
    """The run's own, outside the work tree."""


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
