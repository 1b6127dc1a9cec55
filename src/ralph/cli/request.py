"""A request from the command line, or from a GitHub issue."""

from pathlib import Path
from typing import Annotated

import typer

from ralph.errors import UsageError
from ralph.text import read_text

IssueFlag = Annotated[
    str | None, typer.Option("--issue", help="A GitHub issue with the request, by number or URL.", metavar="N")
]


def request_and_issue(
    context: str | None, context_file: str | None, issue: str | None
) -> tuple[str | None, str | None]:
    """The request, and the URL of the issue that it came from."""
    if issue is None:
        return request_from(context, context_file), None
    if context is not None or context_file is not None:
        raise UsageError("Give the request with --issue or with --context, not both.")
    from ralph.compose.github import read_issue
    from ralph.loop.interrupts import run_sync

    found = run_sync(read_issue(issue))
    return found.request, found.url


def request_from(context: str | None, context_file: str | None) -> str | None:
    if context is not None and context_file is not None:
        raise UsageError("Give the request with --context or with --context-file, not both.")
    return read_text(Path("/dev/stdin" if context_file == "-" else context_file)) if context_file else context
