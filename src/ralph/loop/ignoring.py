"""Keeping the ignore list and its file in step. Agents' edits to the file are undone before it is read."""

from collections.abc import Iterable

from ralph.journal.events import IgnoreChanged
from ralph.loop.run import Run
from ralph.review.findings import Finding
from ralph.review.ignored import format_ignored, parse_ignored
from ralph.text import read_text
from ralph.workspace import loop_files


def take_users_edits(run: Run) -> None:
    path, history = run.file(loop_files.IGNORED), run.history
    if not path.exists():
        set_ignored(run, history.ignored)
    elif (text := read_text(path)) != format_ignored(history.ignored):
        _record(run, parse_ignored(text, [*history.ignored, *(history.review.findings if history.review else ())]))


def set_ignored(run: Run, findings: Iterable[Finding]) -> None:
    by_id: dict[str, Finding] = {}
    for finding in findings:
        if finding.severity.at_least(by_id.setdefault(finding.id, finding).severity):
            by_id[finding.id] = finding
    ignored = tuple(by_id.values())
    # The file first: after a crash between the two, it reads as the user's edit.
    loop_files.write(run.file(loop_files.IGNORED), format_ignored(ignored).encode())
    _record(run, ignored)


def _record(run: Run, ignored: tuple[Finding, ...]) -> None:
    if [(f.id, f.severity) for f in ignored] != [(f.id, f.severity) for f in run.history.ignored]:
        run.record(IgnoreChanged(ignored))
