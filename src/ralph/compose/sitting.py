"""What the steps of one command share."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from ralph.agents.budget import require_budget
from ralph.compose.guide import Guide
from ralph.compose.position import Position
from ralph.config.settings import Settings
from ralph.journal.events import Event, ModelCalled, Usage
from ralph.journal.journal import Journal
from ralph.loop.api import Loop
from ralph.loop.result import Result
from ralph.loop.run import Run
from ralph.loop.target import Target
from ralph.workspace.sandbox import hold


@dataclass
class Sitting:
    template: Loop
    """Every step's loop is this one, with the step's settings."""
    target: Target
    folder: Path
    guide: Guide | None = None
    note: str | None = None
    """For the first step that runs."""
    issue: str | None = None
    usage: Usage = field(default_factory=Usage)
    model_calls: int = 0
    last_loop: Result | None = None
    clean: bool = False
    """Whether the last step saw that the files are those of a clean verdict."""
    pushed: bool = False
    position: Position = field(init=False)

    def __post_init__(self) -> None:
        self.position = Position(self.folder)

    @property
    def root(self) -> Path:
        return self.target.sandbox.path if self.target.sandbox else self.target.repository.git.root

    @property
    def remedy(self) -> str:
        return f"Run `sandbox ralph {self.template.name}` first."

    def loop(self, settings: Settings) -> Loop:
        return replace(
            self.template, settings=settings, listeners=[self._hear, *self.template.listeners], pace=self._pace
        )

    @asynccontextmanager
    async def open(self, settings: Settings, request: str | None = None) -> AsyncIterator[Run]:
        """Hold the work tree for something other than the loop. Nothing here can record a verdict."""
        async with replace(self.loop(settings.with_(no_check=True)), request=request).open() as run:
            # The loop does this as it starts. A budget is for one command.
            run.history.usage = Usage()
            try:
                yield run
            finally:
                run.publish()

    def record(self, *events: Event) -> None:
        """For between steps, when the work tree is not held."""
        with hold(self.target.repository, self.root):
            journal = Journal(self.folder, listeners=[self._hear, *self.template.listeners])
            for event in events:
                journal.record(event)

    def _hear(self, event: Event) -> None:
        self.position(event)
        if isinstance(event, ModelCalled):
            self.usage, self.model_calls = self.usage + event.usage, self.model_calls + event.calls

    async def _pace(self) -> None:
        require_budget(self.usage, self.target.settings.budget)
        if self.template.pace:
            await self.template.pace()
