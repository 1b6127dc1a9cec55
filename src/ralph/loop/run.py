"""What the nodes of one command share. All of it is fixed before the first pass."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from ralph.agents.seam import Agent
from ralph.config.options.loop import Check
from ralph.config.prompts import Prompts
from ralph.config.settings import Settings
from ralph.journal.events import Event, Notice, TaskStarted
from ralph.journal.history import History
from ralph.journal.journal import Journal
from ralph.journal.ledger import Ledger
from ralph.journal.views import Views
from ralph.loop.checks import Chosen
from ralph.text import digest, one_line
from ralph.work.seam import Progress, Steward, Work
from ralph.workspace import loop_files
from ralph.workspace.bases import merge_base
from ralph.workspace.workspace import Workspace

E = TypeVar("E", bound=Event)
Pace = Callable[[], Awaitable[None]]


@dataclass
class Seat:
    """A place in the loop, with its own conversation."""

    name: str
    role: str
    agent: Agent
    instructions: str
    focus: str | None = None
    spec: str = ""
    """How the user asked for this reviewer, if they did."""


@dataclass(frozen=True)
class Run:
    name: str
    folder: Path
    workspace: Workspace
    work: Work
    prompts: Prompts
    journal: Journal
    views: Views
    developer: Seat
    reviewers: tuple[Seat, ...]
    fallback: Agent | None
    chosen: Chosen
    base: str | None
    """The base branch. Without one, a task's diff is against its origin."""
    pace: Pace | None = None
    judge: Seat | None = None
    warnings: tuple[str, ...] = ()

    @property
    def settings(self) -> Settings:
        return self.workspace.settings

    @property
    def history(self) -> History:
        return self.journal.history

    @property
    def task(self) -> TaskStarted:
        assert self.history.task
        return self.history.task

    @property
    def progress(self) -> Progress:
        return Progress(self.workspace, self.journal, self.prompts, self.folder)

    @property
    def steward(self) -> Steward:
        return self.work if isinstance(self.work, Steward) else Steward()

    @property
    def ledger(self) -> Ledger:
        return Ledger(self.workspace.repository.state)

    @property
    def checks(self) -> tuple[Check, ...]:
        return self.chosen.checks

    @property
    def checks_key(self) -> str:
        return digest(self.checks)

    def record(self, event: E) -> E:
        return self.journal.record(event)

    def announce(self) -> None:
        """Tell the user what came up while the run was opened, and from now on whatever else does."""
        self.workspace.listen(lambda text: self.record(Notice(text, lasting=True)))
        for warning in self.warnings:
            self.record(Notice(warning))

    async def undo(self, tree: str, paths: Iterable[str], when: str, *, lasting: bool = False) -> None:
        """Put the files back to `tree`, and tell the user where those at `paths` went."""
        ref, names = await self.workspace.restore(tree), one_line(", ".join(paths))
        self.record(Notice(f"Undid what was written {when}: {names}. It is kept in {ref}.", lasting))

    def file(self, name: str) -> Path:
        """Where the user finds a loop file: in a sandbox's root, and for a checkout in the run's folder."""
        return self.workspace.files.get(name, self.folder / name)

    async def diff_base(self) -> str:
        if not self.base:
            return self.history.origin
        base = await asyncio.to_thread(merge_base, self.workspace.git, self.base)
        review, last = self.history.review, self.history.committed
        # Once the work is merged it no longer differs from the base, but its review is still about that change.
        merged = review and last and (last.commit, last.tree) == (base, review.tree)
        return review.base if review and merged else base

    def publish(self) -> None:
        self.views.write()
        for name in loop_files.VIEWS if self.workspace.sandbox else ():
            if (self.folder / name).exists():
                loop_files.write(self.file(name), (self.folder / name).read_bytes())
