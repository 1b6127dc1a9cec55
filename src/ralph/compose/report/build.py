"""A report: one pass over a run's events."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from ralph.compose.report.lives import Life, Lives, Round
from ralph.compose.report.timeline import Span, Timeline
from ralph.compose.report.totals import Totals
from ralph.compose.report.verdict import Verdict, Verdicts
from ralph.journal import events as e
from ralph.journal.audit import subject
from ralph.review.findings import Severity
from ralph.text import one_line


@dataclass(frozen=True)
class ToolCall:
    at: float
    iteration: int
    role: str
    tool: str
    subject: str
    status: str
    reason: str
    seconds: float


@dataclass
class Report:
    """It covers every command of the run."""

    name: str
    verdict: Verdict = field(default_factory=Verdict)
    began: float | None = None
    tasks: dict[str, str] = field(default_factory=dict)
    """Titles, by id."""
    request: str = ""
    """The last task's text."""
    developer: str = ""
    reviewers: tuple[str, ...] = ()
    fail_on: str = "should"
    iterations: int = 0
    total: Totals = field(default_factory=Totals)
    by_role: dict[str, Totals] = field(default_factory=lambda: defaultdict(Totals))
    by_model: dict[str, Totals] = field(default_factory=lambda: defaultdict(Totals))
    by_step: dict[str, Totals] = field(default_factory=lambda: defaultdict(Totals))
    """Empty unless the run is a composition."""
    timeline: list[Span] = field(default_factory=list)
    rounds: list[Round] = field(default_factory=list)
    findings: list[Life] = field(default_factory=list)
    """Those that stand come first, and then the most severe."""
    notices: list[str] = field(default_factory=list)
    tool_calls: list[ToolCall] = field(default_factory=list)

    @property
    def title(self) -> str:
        return next(iter(self.tasks.values())) if len(self.tasks) == 1 else ""

    @property
    def blocking(self) -> list[Life]:
        return [life for life in self.findings if life.stands and life.finding.severity.at_least(self.fail_on)]

    @property
    def checks(self) -> list[Span]:
        return [span for span in self.timeline if span.kind == "check"]


def build_report(name: str, events: Iterable[e.Event]) -> Report:
    """From the events alone, so without diffs and without looking at whether the verdict still holds."""
    report, timeline, lives, verdicts = Report(name), Timeline(), Lives(), Verdicts()
    for event in events:
        step, passed = timeline.step, timeline.apply(event)
        for part in (report.total, *([report.by_step[step]] if step else [])):
            part.seconds += passed
            part.apply(event)
        lives.apply(event)
        verdicts.apply(event)
        _count(report, event)
        _note(report, event, timeline)
    for span in timeline.spans:
        if span.kind == "pass":
            report.by_role[span.role].seconds += span.seconds
    report.verdict = verdicts.latest
    report.timeline, report.iterations, report.rounds = timeline.spans, timeline.iteration, lives.rounds
    report.findings = sorted(lives.all, key=lambda life: (not life.stands, list(Severity).index(life.finding.severity)))
    return report


def _count(report: Report, event: e.Event) -> None:
    if isinstance(event, e.ModelCalled | e.ToolCalled | e.PassEnded):
        report.by_role[event.role].apply(event)
    if isinstance(event, e.ModelCalled):
        report.by_model[event.model].apply(event)


def _note(report: Report, event: e.Event, timeline: Timeline) -> None:
    report.began = report.began or event.ts
    match event:
        case e.ToolCalled():
            what, why = one_line(subject(event.input), 400), one_line(event.reason)
            report.tool_calls.append(
                ToolCall(
                    timeline.now, timeline.iteration, event.role, event.tool, what, event.status, why, event.seconds
                )
            )
        case e.Started():
            report.developer, report.reviewers, report.fail_on = event.developer, event.reviewers, event.fail_on
        case e.TaskStarted():
            report.tasks[event.id], report.request = event.title, event.text
        case e.Notice(lasting=True) if event.text not in report.notices:
            report.notices.append(event.text)
