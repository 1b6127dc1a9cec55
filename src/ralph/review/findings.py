"""What a review says."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from ralph.text import digest, printable


class Severity(StrEnum):
    MUST = "must"
    SHOULD = "should"
    NIT = "nit"

    @property
    def heading(self) -> str:
        return {"must": "Must Fix", "should": "Should Fix", "nit": "Nitpicks"}[self]

    def at_least(self, other: str) -> bool:
        order = list(Severity)
        return order.index(self) <= order.index(Severity(other))


@dataclass(frozen=True)
class Finding:
    severity: Severity
    title: str
    body: str = ""
    location: str | None = None
    """As the reviewer wrote it, usually `path:line`."""
    sources: tuple[str, ...] = ()
    """The members of a panel who raised it."""

    @property
    def path(self) -> str | None:
        return re.split(r":\s?[L~]?\d|#L\d| \(?lines? \d", self.location, maxsplit=1)[0] if self.location else None

    @property
    def line(self) -> int | None:
        number = re.search(r"\d{1,9}", (self.location or "")[len(self.path or "") :])
        return int(number[0]) if number else None

    @property
    def id(self) -> str:
        """The same from round to round: lines move, and case and markup vary."""
        words = re.sub(r"[`*_\"'‘’“”]", "", _folded(self.title)).split()
        return digest(_folded(self.path or "").removeprefix("./"), " ".join(words).rstrip(".:!"))

    @property
    def heading(self) -> str:
        return f"[{self.location}] {self.title}" if self.location else self.title


@dataclass(frozen=True)
class Review:
    findings: tuple[Finding, ...] = ()
    """The most severe first."""
    rules_on_must_fix: bool = True
    """False if it lists lesser findings without saying whether anything must be fixed."""

    @property
    def must_fix(self) -> list[Finding]:
        return self.of(Severity.MUST)

    @property
    def should_fix(self) -> list[Finding]:
        return self.of(Severity.SHOULD)

    @property
    def nitpicks(self) -> list[Finding]:
        return self.of(Severity.NIT)

    def of(self, severity: Severity) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity is severity]

    def markdown(self) -> str:
        parts = []
        for severity in Severity:
            parts += [f"## {severity.heading}", *([_markdown(finding) for finding in self.of(severity)] or ["None."])]
        return "\n\n".join(parts) + "\n"


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", printable(text)).casefold()


def _markdown(finding: Finding) -> str:
    raised = finding.sources and f"Raised by {', '.join(finding.sources)}."
    return "\n\n".join(part for part in (f"### {finding.heading}", finding.body, raised) if part)


def by_severity(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    return tuple(sorted(findings, key=lambda finding: list(Severity).index(finding.severity)))


def merge(reviews: Sequence[tuple[str, Review]]) -> Review:
    """A panel's reviews as one. Findings with the same place and title are joined, at the higher severity."""
    joined: dict[tuple[str, int | None], Finding] = {}
    for finding in by_severity(replace(f, sources=(name,)) for name, review in reviews for f in review.findings):
        first = joined.setdefault((finding.id, finding.line), finding)
        joined[finding.id, finding.line] = replace(
            first,
            body="\n\n".join(dict.fromkeys(filter(None, (first.body, finding.body)))),
            sources=tuple(dict.fromkeys(first.sources + finding.sources)),
        )
    return Review(tuple(joined.values()))
