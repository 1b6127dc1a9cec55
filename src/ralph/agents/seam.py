"""The Agent seam: run this brief, and report events, an answer and usage."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol

from ralph.config.prompts import Prompts
from ralph.config.settings import Settings
from ralph.journal.events import Event, PassStatus
from ralph.workspace.process import Shell
from ralph.workspace.workspace import Workspace


@dataclass(frozen=True)
class Brief:
    id: str
    """The pass. An agent that has seen this id is being resumed, and carries on where it was."""
    role: str
    system: str
    message: str
    """Complete in itself."""
    conversation: str
    followup: str | None = None
    """To send instead of `message` if the agent still has `conversation`: only what changed."""
    access: Literal["write", "read", "none"] = "write"
    delegates: bool = False
    """Work as a lead, through sub-agents."""
    instructions: str = ""
    """The project's AGENTS.md or CLAUDE.md. `system` holds it already; this is for sub-agents."""
    long_waits: bool = False
    """This conversation is likely to be left for minutes between passes, which matters to a prompt cache."""


@dataclass(frozen=True)
class Answer:
    text: str
    status: PassStatus = "finished"
    reason: str = ""
    context_tokens: int = 0
    """The size of the conversation now, if known."""


class Watch(Protocol):
    """The guards on one pass."""

    async def permit(self) -> None:
        """Call before each model call. It may wait, and raises when a limit is reached."""

    def alive(self) -> None:
        """Call on any sign of life, to put off the idle timeout."""

    async def wait(self, reason: str, seconds: float) -> None:
        """Sleep in the user's sight, with the pass's clock stopped."""


@dataclass(frozen=True)
class Stage:
    """What an agent works with during a pass."""

    workspace: Workspace
    shell: Shell
    """Runs commands in the confinement. What they leave running ends with the pass."""
    prompts: Prompts
    folder: Path
    """For the agent's own state. It outlives the command, and confined commands cannot read it."""
    record: Callable[[Event], object]
    watch: Watch

    @property
    def root(self) -> Path:
        return self.workspace.root

    @property
    def settings(self) -> Settings:
        return self.workspace.settings


class Agent(Protocol):
    """An agent may also have a `description`: its name, its model and who pays, for a run's first line."""

    async def run(self, brief: Brief, stage: Stage) -> Answer:
        """Raises `AgentFailed` if it cannot do the pass, or `UsageLimit` if it could later."""


def describe(agent: Agent) -> str:
    return str(getattr(agent, "description", type(agent).__name__))
