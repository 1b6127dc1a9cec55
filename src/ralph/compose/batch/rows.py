"""Where each request of a batch stands, and how the batch ended."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from ralph.compose.api import Composer
from ralph.errors import RalphError
from ralph.journal import events as e
from ralph.journal.steps import StepBegan
from ralph.outcome import Outcome
from ralph.secrets import Secrets
from ralph.storage import is_disk_full
from ralph.text import one_line

_PHASES = {"develop": "developing", "check": "checking", "review": "reviewing"}
_NOTICES = 20


@dataclass
class Row:
    """A listener."""

    name: str
    state: str = "queued"
    """What it is doing, and at the end how it ended."""
    iteration: int = 0
    findings: int = 0
    """In the last review."""
    usage: e.Usage = field(default_factory=e.Usage)
    model_calls: int = 0
    outcome: Outcome | None = None
    reason: str = ""
    next: str = ""
    pull_request: str | None = None
    notices: tuple[str, ...] = ()
    """What an ending repeats, such as that a check is flaky."""

    def __call__(self, event: e.Event) -> None:
        match event:
            case StepBegan():
                self.state = one_line(event.name, 30)
            case e.StepStarted(step=step) if step in _PHASES:
                self.state = _PHASES[step]
            case e.IterationStarted() | e.PassStarted():
                self.iteration = event.iteration
            case e.Notice(lasting=True):
                self.notices = tuple(dict.fromkeys([*self.notices, one_line(event.text, 1000)]))[:_NOTICES]
            case e.Reviewed():
                self.findings = len(event.findings)
            case e.ModelCalled():
                self.usage, self.model_calls = self.usage + event.usage, self.model_calls + event.calls

    def end(self, outcome: Outcome, reason: str, next: str = "", state: str = "") -> None:
        self.outcome, self.state, self.next = outcome, state or outcome.label, next
        self.reason = one_line(Secrets().redact(reason), 2000)

    def fail(self, error: Exception) -> None:
        if isinstance(error, RalphError):
            self.end(error.outcome, str(error))
        elif is_disk_full(error):
            self.end(Outcome.GUARD, "The disk is full. Free some space and run the same command.")
        else:
            self.end(Outcome.BUG, f"This is a bug in Ralph. Your work is kept. {type(error).__name__}: {error}")

    async def follow(self, composer: Composer) -> None:
        """Runs it to its end. However it fails, that is only this row's ending."""
        self.state, self.outcome = "starting", None
        try:
            result = await composer.arun()
        except Exception as error:
            return self.fail(error)
        said = result.loop.reason if result.loop and result.clean and not result.pushed else result.reason
        self.end(result.outcome, said, result.next, result.label)
        self.pull_request = result.pull_request

    def to_json(self) -> dict[str, Any]:
        return {**vars(self), "usage": vars(self.usage)}

    @classmethod
    def from_json(cls, record: dict[str, Any]) -> "Row":
        outcome = None if record["outcome"] is None else Outcome(record["outcome"])
        record = record | {"usage": e.Usage(**record["usage"]), "outcome": outcome, "notices": tuple(record["notices"])}
        return cls(**record)


@dataclass(frozen=True)
class Tally:
    """A batch's rows, in the order of its requests."""

    rows: tuple[Row, ...]

    @property
    def outcome(self) -> Outcome:
        """The highest of the requests'."""
        return max(Outcome.INTERRUPTED if row.outcome is None else row.outcome for row in self.rows)

    @property
    def exit_code(self) -> int:
        return int(self.outcome)

    @property
    def clean(self) -> bool:
        return all(row.state == "clean" for row in self.rows)

    @property
    def usage(self) -> e.Usage:
        return sum((row.usage for row in self.rows), e.Usage())

    @property
    def model_calls(self) -> int:
        return sum(row.model_calls for row in self.rows)

    @property
    def summary(self) -> str:
        return ", ".join(f"{n:,} {state}" for state, n in Counter(row.state for row in self.rows).most_common())

    def to_json(self) -> dict[str, Any]:
        ending = {"outcome": self.outcome.label, "exit_code": self.exit_code, "clean": self.clean}
        spent = {"usage": vars(self.usage), "model_calls": self.model_calls}
        return {**ending, **spent, "requests": [row.to_json() for row in self.rows]}
