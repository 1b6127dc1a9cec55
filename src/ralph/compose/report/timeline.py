"""What ran when, on a clock that stands still between commands."""

from dataclasses import dataclass, field
from typing import Literal

from ralph.journal import events as e
from ralph.journal.log import diffstat
from ralph.journal.steps import CompositionEnded, CompositionStarted, DocumentWritten, StepBegan, StepEnded
from ralph.text import one_line


@dataclass
class Span:
    kind: Literal["pass", "check", "wait"]
    name: str
    """A pass's seat, a check's command, or the reason for a wait."""
    iteration: int
    start: float
    """Seconds of the run before it."""
    seconds: float = 0.0
    role: str = ""
    status: str = "unfinished"
    summary: str = ""
    output: str = ""
    """Of a check that failed."""
    changes: str = ""
    usage: e.Usage = field(default_factory=e.Usage)


class Timeline:
    def __init__(self) -> None:
        self.spans: list[Span] = []
        self.now = 0.0
        self.iteration = 0
        self.step = ""
        self._last: float | None = None
        self._open: dict[str, Span] = {}
        self._wait: Span | None = None

    def apply(self, event: e.Event) -> float:
        """Returns the seconds that the run took since the event before."""
        begins = isinstance(event, e.Started | CompositionStarted | StepBegan)
        passed = 0.0 if self._last is None or begins else max(event.ts - self._last, 0.0)
        self.now += passed
        self._last = None if isinstance(event, e.Ended | CompositionEnded) else event.ts
        if self._wait:
            # A wait that was interrupted did not last as long as it was meant to.
            self._wait.seconds, self._wait = min(self._wait.seconds, passed), None
        self._note(event)
        return passed

    def _note(self, event: e.Event) -> None:
        match event:
            case StepBegan():
                self.step = event.name
            case StepEnded() | CompositionStarted() | CompositionEnded():
                self.step = ""
            case e.IterationStarted():
                self.iteration = event.iteration
            case e.PassStarted() if event.id not in self._open:
                self._open[event.id] = self._add(Span("pass", event.seat, event.iteration, self.now, role=event.role))
            case e.ModelCalled() if span := self._open.get(event.pass_id):
                span.seconds, span.usage = self.now - span.start, span.usage + event.usage
            case e.PassEnded() if span := self._open.pop(event.id, None):
                span.seconds, span.status = self.now - span.start, event.status
                span.summary = one_line(event.reason or _opening(event.text))
            case DocumentWritten() if self.spans and self.spans[-1].kind == "pass" and not self.spans[-1].summary:
                self.spans[-1].summary = f"Wrote {event.name}"
            case e.Committed(changes=changes) if changes and (span := self._latest("developer")):
                span.changes = diffstat(changes)
            case e.Reviewed() | e.ReviewVoided():
                self._sum_up_review(event)
            case e.Checked():
                self._checks(event)
            case e.Waiting():
                wait = Span("wait", one_line(event.reason), self.iteration, self.now, event.until - event.ts)
                self._wait, wait.status = self._add(wait), "waited"

    def _add(self, span: Span) -> Span:
        self.spans.append(span)
        return span

    def _latest(self, role: str) -> Span | None:
        span = next((span for span in reversed(self.spans) if span.kind == "pass"), None)
        return span if span and span.role == role else None

    def _sum_up_review(self, event: e.Reviewed | e.ReviewVoided) -> None:
        for span in reversed(self.spans):
            if span.role == "reviewer" and span.status == "finished":
                span.status = "reviewed" if isinstance(event, e.Reviewed) else "void"
                span.summary = _tally(event, span.name) if isinstance(event, e.Reviewed) else one_line(event.reason)
            elif span.kind != "wait":
                break

    def _checks(self, event: e.Checked) -> None:
        start = max(self.now - sum(result.seconds for result in event.results), 0.0)
        for result in event.results:
            span = self._add(Span("check", result.command, event.iteration, start, result.seconds))
            span.status, span.output = result.status, result.output
            start += result.seconds


def _opening(answer: str) -> str:
    """Of a document or a review, the first line is only a heading."""
    line = answer.strip().partition("\n")[0]
    return "" if line.startswith("#") else line


def _tally(review: e.Reviewed, seat: str) -> str:
    own = [finding.severity.heading for finding in review.findings if seat in (finding.sources or (seat,))]
    return ", ".join(f"{heading}: {own.count(heading)}" for heading in dict.fromkeys(own)) or "Nothing found"
