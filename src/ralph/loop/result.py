"""What a command leaves its caller with."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ralph.journal.events import Change, CheckResult, Usage
from ralph.loop.gate import Question
from ralph.outcome import Outcome
from ralph.review.disputes import Dispute
from ralph.review.findings import Finding


@dataclass(frozen=True)
class Result:
    outcome: Outcome
    label: str
    """The outcome in words. Exit status 0 is `clean` after a review, and `complete` without one."""
    reason: str
    next: str
    """The command to run next."""
    name: str
    path: Path
    branch: str | None
    log: Path
    iterations: int
    findings: tuple[Finding, ...]
    """Of the last review, without the ignored ones. Nitpicks may be left in a clean result."""
    ignored: tuple[Finding, ...]
    disputes: tuple[Dispute, ...]
    checks: tuple[CheckResult, ...]
    changes: tuple[Change, ...]
    """Against the base."""
    usage: Usage
    model_calls: int
    notices: tuple[str, ...]
    question: Question | None = None
    """Set if the run is paused at the gate."""

    @property
    def clean(self) -> bool:
        return self.label == Outcome.CLEAN.label

    @property
    def exit_code(self) -> int:
        return int(self.outcome)

    def to_json(self) -> dict[str, Any]:
        fields = {name: value for name, value in vars(self).items() if name not in ("question", "label")}
        summary = {"outcome": self.label, "exit_code": self.exit_code, "clean": self.clean}
        return dict(json.loads(json.dumps({**fields, **summary}, default=plain)))


def plain(value: object) -> object:
    """What JSON has no form for."""
    if isinstance(value, Finding):
        return {"id": value.id, **vars(value)}
    return str(value) if isinstance(value, Path) else vars(value)
