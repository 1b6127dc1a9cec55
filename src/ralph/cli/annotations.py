"""A review as GitHub Actions annotations, which a pull request shows beside the lines."""

import os
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated

import typer

from ralph.text import clip, one_line, printable

if TYPE_CHECKING:
    from ralph.review.findings import Finding

Annotations = Annotated[
    bool | None,
    typer.Option(
        "--annotations/--no-annotations", help="Print the findings as GitHub annotations. [default: in GitHub Actions]"
    ),
]
_LEVELS = {"must": "error", "should": "warning", "nit": "notice"}


def annotation(finding: "Finding") -> str:
    path = (finding.path or "").removeprefix("./")
    title = f"{finding.severity.heading}: {one_line(finding.title)}"
    properties = {"file": path, "line": path and finding.line, "title": title}
    listed = ",".join(f"{name}={_property(str(value))}" for name, value in properties.items() if value)
    return f"::{_LEVELS[finding.severity]} {listed}::{_data(clip(finding.body or finding.title, 4000))}"


def _data(text: str) -> str:
    return printable(text).replace("%", "%25").replace("\n", "%0A")


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")


def annotate(findings: Iterable["Finding"], wanted: bool | None, *, json: bool) -> None:
    """The runner reads both streams, so with `--json` they go to standard error."""
    if os.environ.get("GITHUB_ACTIONS") == "true" if wanted is None else wanted:
        for finding in findings:
            print(annotation(finding), file=sys.stderr if json else sys.stdout)
