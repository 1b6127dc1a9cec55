"""What happens in a composition. These go in the sandbox's own journal, around the events of each step."""

from dataclasses import dataclass

from ralph.journal.events import Event
from ralph.outcome import Outcome


@dataclass(frozen=True)
class CompositionStarted(Event):
    """A command began. One with an earlier command's `key` takes over its finished steps, unless it is `afresh`."""

    composition: str
    name: str
    steps: tuple[str, ...]
    key: str
    afresh: bool = False
    request: str = ""
    """A digest of the request as it was given."""


@dataclass(frozen=True)
class StepBegan(Event):
    """All that follows, up to the next `StepEnded` or `StepBegan`, is this step's. A resumed step begins again."""

    name: str
    kind: str
    number: int
    of: int


@dataclass(frozen=True)
class StepEnded(Event):
    name: str
    outcome: Outcome
    """`CLEAN` means that the step is done. It says nothing about the work: only `Ended` does."""
    reason: str = ""
    skipped: bool = False
    last: bool = False
    """Its reason is then the composition's too."""


@dataclass(frozen=True)
class StepReopened(Event):
    """The user went back to a step that was done."""

    name: str


@dataclass(frozen=True)
class Answered(Event):
    """A role's pass ended with a question or without a result, and this is what its next pass is told."""

    topic: str
    question: str
    answer: str


@dataclass(frozen=True)
class DocumentWritten(Event):
    name: str
    path: str


@dataclass(frozen=True)
class Published(Event):
    remote: str
    branch: str
    commit: str
    url: str | None = None
    """Of the pull request. None where the host is not GitHub."""


@dataclass(frozen=True)
class CompositionEnded(Event):
    outcome: Outcome
    reason: str
    next: str
    clean: bool = False
    """It ended on the files of a clean verdict."""

    @property
    def label(self) -> str:
        return self.outcome.describe(reviewed=self.clean)
