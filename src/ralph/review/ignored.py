"""The findings that the user chose to ignore, and their file."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from ralph.review.findings import Finding, Severity
from ralph.review.headings import split_heading


def without_ignored(findings: Iterable[Finding], ignored: Iterable[Finding]) -> list[Finding]:
    """A finding that returns more severe than it was ignored is a new decision."""
    ceilings = {finding.id: finding.severity for finding in ignored}
    return [f for f in findings if f.id not in ceilings or not ceilings[f.id].at_least(f.severity)]


def format_ignored(ignored: Iterable[Finding]) -> str:
    return "".join(f"### {finding.heading}\n" for finding in ignored)


def parse_ignored(text: str, known: Sequence[Finding]) -> tuple[Finding, ...]:
    """One heading a line. Each takes the severity of the first `known` finding that it names, or else any."""
    by_id = {finding.id: finding for finding in reversed(known)}
    by_heading = {finding.heading: finding for finding in reversed(known)}
    ignored = {}
    for line in text.split("\n"):
        heading = re.sub(r"^(?:#{2,6}|[-*]) *", "", line.strip())
        if heading and not heading.startswith("# "):
            place, title = split_heading(heading)
            typed = Finding(Severity.MUST, title, location=place)
            finding = by_heading.get(heading) or by_id.get(typed.id, typed)
            ignored[finding.id] = replace(finding, body="")
    return tuple(ignored.values())
