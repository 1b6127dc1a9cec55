"""Finding a run, and reporting on it as it stands now."""

from dataclasses import replace
from pathlib import Path

from ralph.compose.report.build import Report, build_report
from ralph.compose.report.patches import attach_patches
from ralph.compose.report.verdict import Verdict
from ralph.errors import UsageError
from ralph.journal import events as e
from ralph.journal import journal
from ralph.text import one_line
from ralph.work.runs import latest_runs
from ralph.workspace.overview import overviews
from ralph.workspace.repository import Repository
from ralph.workspace.sandbox import is_busy, list_sandboxes, lookup

_CHANGED = "The files have changed since the review that found them clean."


def report_on(name: str | None = None, repo: Path | str = ".") -> Report:
    """`name` is a run or a unique prefix, or `.` for the checkout. None is the current sandbox, or the latest run."""
    repository = Repository.find(repo)
    name = _find(repository, name)
    events = list(journal.read_events(repository.run_folder(name)))
    report = build_report(name, events)
    attach_patches(repository.git, report.findings)
    report.verdict = _verdict_now(repository, report, events)
    return report


def _find(repository: Repository, name: str | None) -> str:
    runs = [folder.name for folder in latest_runs(repository)]
    if name in (None, ".") and (current := lookup(repository)):
        name = current.name
    if name in runs:
        return str(name)
    if any(sandbox.name == name for sandbox in list_sandboxes(repository)):
        raise UsageError(f"Nothing has run in {name} yet. Start it: sandbox ralph {name}")
    matches = [run for run in runs if run.startswith("@" if name == "." else name or "")]
    if not matches:
        wanted = f"run {one_line(name)}" if name and name != "." else "run here"
        raise UsageError(f"There is no {wanted} to report on. `sandbox list` shows the sandboxes.")
    if len(matches) > 1 and name not in (None, "."):
        raise UsageError(f"{name} could be {one_line(', '.join(sorted(matches)))}. Give more of the name.")
    return matches[0]


def _verdict_now(repository: Repository, report: Report, events: list[e.Event]) -> Verdict:
    sandbox = None if report.name.startswith("@") else lookup(repository, report.name)
    roots = [Path(event.root) for event in events if isinstance(event, e.Started)]
    root = sandbox.path if sandbox else roots[-1] if roots else repository.git.root
    if report.verdict == Verdict() and is_busy(repository, root):
        return Verdict("running", "This is how far it has come.")
    if not sandbox or report.verdict.state != "clean":
        return report.verdict
    state = overviews([sandbox], read_files=True)[0].state
    if state == "changed":
        return Verdict("changed", _CHANGED, f"sandbox ralph {sandbox.name}")
    return replace(report.verdict, next=f"sandbox clean {sandbox.name}") if state == "merged" else report.verdict
