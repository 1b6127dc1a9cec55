"""What the user reads about each event, and about the ending. All outside text goes in as `Text`, never as markup."""

import time
from collections.abc import Iterator, Sequence

from rich.text import Text

from ralph.journal import events as e
from ralph.journal import steps as s
from ralph.journal.log import diffstat
from ralph.loop.result import Result
from ralph.outcome import Outcome
from ralph.review.findings import Finding, Severity
from ralph.text import clip, count, dollars, duration, one_line, printable

COLOURS = {Severity.MUST: "red", Severity.SHOULD: "yellow", Severity.NIT: "cyan"}
_CHECK_STYLES = {"passed": "green", "flaky": "yellow", "failed": "red", "skipped": "dim"}
_LISTED = 15


def _line(label: str, text: str, style: str = "") -> Text:
    return Text.assemble((f"  {label:<7}", "dim"), (printable(text), style))


def narrate(event: e.Event) -> Iterator[Text]:
    match event:
        case e.Started():
            others = [name for name in event.reviewers if name != event.developer]
            reviewed = f"; reviewed by {', '.join(event.reviewers)}" if others or len(event.reviewers) > 1 else ""
            yield Text.assemble((_place(event.name), "bold"), printable(f": {event.developer}{reviewed}"))
            checks = ", ".join(one_line(check.command, 60) for check in event.checks) or "none"
            yield Text(f"Checks: {checks}{' (detected)' if event.checks_detected else ''}", "dim")
            if event.resumed:
                yield Text("Carrying on where the last command stopped.", "dim")
        case e.TaskStarted():
            yield Text.assemble(("Task: ", "dim"), one_line(event.title))
        case e.IterationStarted():
            yield Text(f"Iteration {event.iteration}", "bold")
        case e.PassEnded(role="developer"):
            said = event.text.strip().partition("\n")[0] if event.status == "finished" else event.reason
            yield _line("dev", one_line(said, 160) or event.status)
            for dispute in event.disputes:
                yield _line("", f"disputes {one_line(dispute.heading)}: {one_line(dispute.reason, 400)}", "yellow")
        case e.Committed(changes=changes) if changes:
            yield _line("commit", f"{event.commit[:8]}  {diffstat(changes)}")
        case e.Checked():
            for result in event.results:
                yield _line("check", f"{result.status}: {one_line(result.command, 100)}", _CHECK_STYLES[result.status])
        case e.Reviewed():
            yield _line("review", tally(event.findings))
        case e.SentBack() | e.ReviewVoided():
            yield _line("", one_line(event.reason, 400), "yellow")
        case e.CircuitChanged():
            yield _line("guard", f"The circuit is {event.state}. {event.reason}", "yellow")
        case e.Waiting():
            yield _line("wait", f"{one_line(event.reason, 300)} Trying again in {duration(event.until - time.time())}.")
        case e.Notice():
            yield _line("note", one_line(event.text, 1000), "yellow")
        case s.CompositionStarted():
            steps = one_line(" → ".join(event.steps), 400)
            yield Text.assemble((_place(event.name), "bold"), f": {one_line(event.composition)} ({steps})")
        case s.StepBegan():
            yield Text(f"\nStep {event.number} of {event.of}: {one_line(event.name)}", "bold cyan")
        case e.PassStarted(id=id) if id.endswith("-0") and event.seat not in ("developer", "reviewer"):
            yield _line("agent", one_line(event.agent), "dim")
        case s.DocumentWritten():
            yield _line("file", event.path)
        case s.StepEnded(outcome=Outcome.CLEAN, last=False):
            yield _line("done", clip(event.reason, 4000), "dim" if event.skipped else "green")


def _place(name: str) -> str:
    return "this checkout" if name.startswith("@") else printable(name)


def tally(findings: Sequence[Finding]) -> str:
    found = [(severity, sum(finding.severity is severity for finding in findings)) for severity in Severity]
    parts = [count(n, "nitpick") if s is Severity.NIT else f"{n} {s.heading.lower()}" for s, n in found if n]
    return ", ".join(parts) or "nothing found"


def colour(outcome: Outcome | None) -> str:
    return "green" if outcome is Outcome.CLEAN else "yellow" if outcome and outcome <= Outcome.STOPPED else "red"


def verdict(outcome: Outcome, reason: str, label: str = "", *, gap: str = "\n") -> Text:
    word = f"{(label or outcome.label).capitalize()}. "
    return Text.assemble(gap, (word, f"bold {colour(outcome)}"), printable(reason))


def spent(model_calls: int, usage: e.Usage) -> str:
    return f"{count(model_calls, 'model call')}, {count(usage.tokens, 'token')}, {dollars(usage.cost)}"


def next_command(command: str) -> Text:
    return Text.assemble("Next: ", (printable(command), "bold"))


def ending(result: Result) -> Iterator[Text]:
    yield verdict(result.outcome, result.reason, result.label)
    yield from particulars(result)
    yield Text(f"{diffstat(result.changes)}; {spent(result.model_calls, result.usage)}")
    yield Text(printable(f"Log: {result.log}"), "dim")
    yield next_command(result.next)


def particulars(result: Result) -> Iterator[Text]:
    for finding in result.findings[:_LISTED]:
        yield Text.assemble((f"  {finding.severity.heading}: ", COLOURS[finding.severity]), one_line(finding.heading))
    if len(result.findings) > _LISTED:
        yield Text(f"  and {len(result.findings) - _LISTED} more in comments.md", "dim")
    for failure in (check for check in result.checks if check.status == "failed"):
        yield Text(printable(clip(failure.output, 1200)), "dim")
    for notice in result.notices:
        yield Text(f"  {one_line(notice, 1000)}", "yellow")
    yield from changed(result.changes)


def changed(changes: Sequence[e.Change]) -> Iterator[Text]:
    for change in changes[:_LISTED]:
        yield Text.assemble(
            f"  {one_line(change.path)} ", (f"+{change.added}", "green"), " ", (f"-{change.removed}", "red")
        )
