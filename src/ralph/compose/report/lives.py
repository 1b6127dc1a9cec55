"""What became of each finding, from review to review."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Literal

from ralph.journal import events as e
from ralph.review.findings import Finding, Severity
from ralph.review.ignored import without_ignored

State = Literal["open", "disputed", "ignored", "fixed", "withdrawn"]


@dataclass(frozen=True)
class Moment:
    iteration: int
    what: str
    note: str = ""


@dataclass
class Response:
    """How the files changed between a review that raised a finding and the next."""

    iteration: int
    old: str
    new: str
    patch: str = ""
    note: str = ""


@dataclass
class Life:
    finding: Finding
    """As it was last raised."""
    state: State = "open"
    """`withdrawn` is gone from the review after a dispute, or without a change to any file."""
    moments: list[Moment] = field(default_factory=list)
    responses: list[Response] = field(default_factory=list)

    @property
    def stands(self) -> bool:
        return self.state in ("open", "disputed")


@dataclass(frozen=True)
class Round:
    iteration: int
    counts: dict[Severity, int]
    """Without the findings that were ignored by then."""


class Lives:
    def __init__(self) -> None:
        self.all: list[Life] = []
        self.rounds: list[Round] = []
        # One review can raise the same title at two lines of a file, so the key counts occurrences.
        self._of_task: dict[tuple[str, int], Life] = {}
        self._ignored: tuple[Finding, ...] = ()
        self._task = self._tree = ""
        self._iteration = 0

    def apply(self, event: e.Event) -> None:
        match event:
            case e.TaskStarted() if event.id != self._task:
                self._task, self._of_task = event.id, {}
            case e.IterationStarted():
                self._iteration = event.iteration
            case e.Reviewed():
                self._reviewed(event)
            case e.PassEnded():
                reasons = {dispute.finding_id: dispute.reason for dispute in event.disputes}
                for life in self._of_task.values():
                    if life.stands and life.finding.id in reasons:
                        self._move(life, "disputed", note=reasons[life.finding.id])
            case e.IgnoreChanged():
                self._ignored = event.ignored
                self._follow_ignored()

    def _reviewed(self, review: e.Reviewed) -> None:
        raised, seen = {}, Counter[str]()
        for finding in review.findings:
            seen[finding.id] += 1
            raised[finding.id, seen[finding.id]] = finding
        for key, life in self._of_task.items():
            if life.stands:
                self._answer(life, review, gone=key not in raised)
        for key, finding in raised.items():
            self._raise(key, finding)
        self._follow_ignored()
        counts = Counter(finding.severity for finding in without_ignored(review.findings, self._ignored))
        self.rounds.append(Round(review.iteration, {severity: counts[severity] for severity in Severity}))
        self._tree = review.tree

    def _answer(self, life: Life, review: e.Reviewed, *, gone: bool) -> None:
        if changed := review.tree != self._tree:
            life.responses.append(Response(review.iteration, self._tree, review.tree))
        if gone:
            self._move(life, "fixed" if changed and life.state == "open" else "withdrawn")

    def _raise(self, key: tuple[str, int], finding: Finding) -> None:
        if key not in self._of_task:
            self._of_task[key] = Life(finding)
            self.all.append(self._of_task[key])
        life = self._of_task[key]
        life.finding = finding
        if life.state != "ignored":
            self._move(life, "open", "raised again" if life.moments else "raised")

    def _follow_ignored(self) -> None:
        for life in self._of_task.values():
            ignored = not without_ignored([life.finding], self._ignored)
            if ignored and life.stands:
                self._move(life, "ignored")
            elif not ignored and life.state == "ignored":
                self._move(life, "open", "no longer ignored")

    def _move(self, life: Life, state: State, what: str = "", note: str = "") -> None:
        life.state = state
        life.moments.append(Moment(self._iteration, what or state, note))
