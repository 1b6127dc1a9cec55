"""`ralph-log.md`: what each event adds to it."""

from collections.abc import Sequence
from datetime import datetime

from ralph.journal import events as e
from ralph.journal import steps as s
from ralph.review.findings import Severity
from ralph.text import clip, count, fence, inert

TITLE = "# Ralph log\n"
_LISTED = 100


def diffstat(changes: Sequence[e.Change]) -> str:
    added, removed = sum(change.added for change in changes), sum(change.removed for change in changes)
    return f"{count(len(changes), 'file')} changed, +{added} -{removed}"


def log_entry(event: e.Event) -> str:
    text = _entry(event)
    return f"\n{text}\n" if text else ""


def _entry(event: e.Event) -> str | None:
    match event:
        case e.Started(resumed=False):
            when = datetime.fromtimestamp(event.ts).strftime("%Y-%m-%d %H:%M")
            return f"---\n\nStarted {when} with {inert(event.developer)}."
        case e.TaskStarted():
            return f"**Task:** {inert(event.title)}"
        case e.IterationStarted():
            return f"## Iteration {event.iteration}"
        case e.PassEnded(role="developer"):
            status = "" if event.status == "finished" else f" ({event.status}: {inert(event.reason)})"
            disputes = [f"- Disputed {inert(d.heading)}: {inert(d.reason)}" for d in event.disputes]
            return "\n\n".join([f"### Developer{status}", fence(clip(event.text, 4000), "text"), *disputes])
        case e.Committed(changes=changes) if changes:
            files = [f"- {inert(c.path)} (+{c.added} -{c.removed})" for c in changes[:_LISTED]]
            return "\n".join([f"Commit {event.commit[:10]}: {diffstat(changes)}\n", *files])
        case e.Checked(results=results) if results:
            return "\n\n".join(["### Checks", *map(_check, results)])
        case e.Reviewed():
            return "### Review\n\n" + "\n".join(_findings(event))
        case e.IgnoreChanged():
            return "### Ignored\n\n" + ("\n".join(f"- {inert(f.heading)}" for f in event.ignored) or "Nothing.")
        case e.SentBack() | e.ReviewVoided() | e.CircuitChanged():
            return f"**{event.type.replace('_', ' ').capitalize()}:** {inert(event.reason)}"
        case e.Noted():
            return f"**Note for the developer:** {inert(event.text, 4000)}"
        case e.Notice():
            return f"**Notice:** {inert(event.text, 4000)}"
        case s.StepBegan():
            return f"## Step {event.number} of {event.of}: {inert(event.name)}"
        case s.StepEnded():
            stopped = f" ({event.outcome.label})" if event.outcome else ""
            return f"**{inert(event.name)}{stopped}:** {inert(event.reason, 2000)}"
        case s.Answered(question=question) if question:
            return f"**Asked:** {inert(question, 4000)}\n\n**Answered:** {inert(event.answer, 4000)}"
        case e.TaskDone():
            return f"**Done:** {inert(event.title)}"
        case e.Ended():
            return f"**Ended, {event.label}:** {inert(event.reason)}"
    return None


def _check(result: e.CheckResult) -> str:
    output = f"\n\n{fence(clip(result.output, 2000), 'text')}" if result.output else ""
    return f"- {result.status}: {inert(result.command)}{output}"


def _findings(review: e.Reviewed) -> list[str]:
    lines = []
    for severity in Severity:
        found = [finding for finding in review.findings if finding.severity is severity]
        lines += [f"- {severity.heading}: {len(found) or 'none'}", *(f"  - {inert(f.heading)}" for f in found)]
    return lines
