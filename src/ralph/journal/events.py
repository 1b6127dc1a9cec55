"""What happens in a run. These classes are the journal's format: a new field needs a default."""

import re
import time
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

from ralph.config.options.loop import Check
from ralph.outcome import Outcome
from ralph.review.disputes import Dispute
from ralph.review.findings import Finding

EVENTS: dict[str, type["Event"]] = {}

PassStatus = Literal["finished", "cut", "blocked", "question"]
Circuit = Literal["closed", "half-open", "open"]


@dataclass(frozen=True, kw_only=True)
class Event:
    type: ClassVar[str]
    stored: ClassVar[bool] = True
    """False for what only a live listener needs."""

    ts: float = field(default_factory=time.time)

    def __init_subclass__(cls) -> None:
        cls.type = re.sub(r"(?<!^)(?=[A-Z])", "_", cls.__name__).lower()
        EVENTS[cls.type] = cls


@dataclass(frozen=True)
class Usage:
    input: int = 0
    """Tokens that were neither read from the cache nor written to it."""
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    cost: float | None = 0.0
    """Dollars. None if the model's price is unknown."""

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.input + other.input,
            self.output + other.output,
            self.cache_read + other.cache_read,
            self.cache_write + other.cache_write,
            None if self.cost is None or other.cost is None else self.cost + other.cost,
        )

    @property
    def tokens(self) -> int:
        return self.input + self.output + self.cache_read + self.cache_write


@dataclass(frozen=True)
class Change:
    path: str
    status: str
    """Git's letter: A, M, D or T."""
    added: int = 0
    removed: int = 0


@dataclass(frozen=True)
class CheckResult:
    command: str
    status: Literal["passed", "flaky", "failed", "skipped"]
    output: str = ""
    """Of the run that failed, if one did."""
    seconds: float = 0.0


@dataclass(frozen=True)
class Started(Event):
    """A command began. One that resumes an interrupted command shares its iterations and its budget."""

    name: str
    root: str
    work: str
    fingerprint: str
    resumed: bool
    first_iteration: int
    max_iterations: int
    developer: str
    reviewers: tuple[str, ...]
    checks: tuple[Check, ...]
    fail_on: str
    pid: int
    base: str | None = None
    checks_detected: bool = False
    tree: str = ""
    """The snapshot that the command found."""
    calls_limit: int = 0


@dataclass(frozen=True)
class TaskStarted(Event):
    """Recorded again, with the same id, if the task's text changes."""

    id: str
    title: str
    text: str
    digest: str
    origin: str
    """The commit or tree that the task's diff is against, where there is no base branch."""
    conversation: str | None = None
    reviewed: bool = True
    listed: bool = False
    owes_review: bool = False
    develops: bool = True


@dataclass(frozen=True)
class IterationStarted(Event):
    iteration: int
    develops: bool


@dataclass(frozen=True)
class StepStarted(Event):
    stored: ClassVar = False

    step: str
    iteration: int


@dataclass(frozen=True)
class PassStarted(Event):
    id: str
    role: str
    seat: str
    """The role, or which member of a panel."""
    agent: str
    iteration: int
    conversation: str
    head: str
    tree: str


@dataclass(frozen=True)
class ModelCalled(Event):
    pass_id: str
    role: str
    model: str
    usage: Usage
    calls: int = 1
    """An agent CLI may report several calls at once."""


@dataclass(frozen=True)
class TextStreamed(Event):
    stored: ClassVar = False

    role: str
    text: str


@dataclass(frozen=True)
class ToolStarted(Event):
    stored: ClassVar = False

    role: str
    tool: str
    input: dict[str, Any]


@dataclass(frozen=True)
class ToolCalled(Event):
    pass_id: str
    role: str
    tool: str
    input: dict[str, Any]
    """Long values are shortened."""
    status: Literal["ok", "error", "denied", "interrupted"] = "ok"
    reason: str = ""
    seconds: float = 0.0


@dataclass(frozen=True)
class PassEnded(Event):
    id: str
    role: str
    seat: str
    iteration: int
    status: PassStatus
    text: str
    tree: str
    reason: str = ""
    """Why it was cut or blocked, or its question."""
    document: str | None = None
    """The `comments.md` that a reviewer wrote."""
    disputes: tuple[Dispute, ...] = ()
    context_tokens: int = 0


@dataclass(frozen=True)
class Committed(Event):
    iteration: int
    commit: str
    """HEAD afterwards, which is the old one if there was nothing to commit."""
    tree: str
    """The work tree's snapshot."""
    changes: tuple[Change, ...] = ()


@dataclass(frozen=True)
class Checked(Event):
    iteration: int
    tree: str
    key: str
    """Stands for the checks that were run. Empty when it was the commit that failed."""
    results: tuple[CheckResult, ...]
    leftovers: tuple[str, ...] = ()
    """Files that the checks wrote."""

    @property
    def failures(self) -> list[CheckResult]:
        return [result for result in self.results if result.status == "failed"]


@dataclass(frozen=True)
class SentBack(Event):
    """The task is not done, for a reason other than a check or a finding."""

    iteration: int
    reason: str


@dataclass(frozen=True)
class Reviewed(Event):
    iteration: int
    tree: str
    base: str
    reviewers: tuple[str, ...]
    findings: tuple[Finding, ...]
    text: str


@dataclass(frozen=True)
class ReviewVoided(Event):
    iteration: int
    reason: str
    tampered: bool = False


@dataclass(frozen=True)
class IgnoreChanged(Event):
    ignored: tuple[Finding, ...]
    """The whole list."""


@dataclass(frozen=True)
class Noted(Event):
    """The user left a note for the developer."""

    text: str


@dataclass(frozen=True)
class UserEdited(Event):
    """The user changed the checkout while a pass's work was still uncommitted."""

    began: str
    """The snapshot from before that pass, with their edits."""
    tree: str


@dataclass(frozen=True)
class ObjectsLost(Event):
    """The repository no longer has these commits and snapshots, so the task starts afresh on the present files."""

    ids: tuple[str, ...]


@dataclass(frozen=True)
class Tallied(Event):
    """A list was read, and holds no tick that the current task has not earned."""

    open: int
    total: int
    current: str | None = None
    """The id under which the current task now stands in it."""


@dataclass(frozen=True)
class TaskVerified(Event):
    """A list's task has earned its tick. From here to `TaskDone` is repeated after a crash."""

    tree: str


@dataclass(frozen=True)
class TaskDone(Event):
    id: str
    title: str
    tree: str


@dataclass(frozen=True)
class CircuitChanged(Event):
    state: Circuit
    reason: str


@dataclass(frozen=True)
class Waiting(Event):
    reason: str
    until: float


@dataclass(frozen=True)
class Notice(Event):
    text: str
    lasting: bool = False
    """Repeat it in the ending."""


@dataclass(frozen=True)
class Ended(Event):
    outcome: Outcome
    reason: str
    next: str
    tree: str | None = None
    """The snapshot that a clean verdict is about."""
    resumable: bool = False
    left: str | None = None
    """A checkout's snapshot, if some of the developer's work is uncommitted in it."""

    @property
    def label(self) -> str:
        return self.outcome.describe(reviewed=bool(self.tree))
