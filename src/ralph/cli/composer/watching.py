"""`sandbox log` and `sandbox stop`. They work on any run, detached or not."""

import os
import signal
import time
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

import ralph
from ralph.cli.flags import Branch, Json
from ralph.cli.output import print_json, say
from ralph.work.runs import latest_runs
from ralph.workspace.sandbox import holder, is_busy, lookup

Which = Annotated[
    str | None,
    typer.Argument(help="A sandbox, or a unique prefix. [default: this sandbox or checkout]", metavar="[NAME]"),
]
_POLL_SECONDS, _PATIENCE_SECONDS = 0.1, 60


def _places(repository: "ralph.Repository", name: str | None, branch: str | None) -> tuple[Path, Path]:
    """The work tree and the run's folder. For a checkout, that of its latest run."""
    if name not in (None, ".") or branch or lookup(repository):
        sandbox = ralph.find_sandbox(repository, name, branch)
        return sandbox.path, sandbox.run_folder
    if not (folders := latest_runs(repository, "@*")):
        raise ralph.UsageError("Nothing has run in this checkout. Name a sandbox; `sandbox list` shows them.")
    return repository.git.root, folders[0]


def log(
    name: Which = None,
    branch: Branch = None,
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Go on until the run ends.")] = False,
) -> int:
    """With --follow, the exit status is the run's. Ctrl-C leaves the run going."""
    from ralph.cli.console import plain_console
    from ralph.cli.narration import narrate, next_command, verdict
    from ralph.journal.events import Ended, Started
    from ralph.journal.journal import Tail
    from ralph.journal.steps import CompositionEnded, CompositionStarted, StepBegan

    repository = ralph.Repository.find()
    root, folder = _places(repository, name, branch)
    console, tail = plain_console(soft_wrap=True), Tail(folder)
    ended: Ended | CompositionEnded | None = None
    while True:
        # Asked first, so that the last events of a run that ends now are still read.
        running = is_busy(repository, root) or is_busy(repository, folder)
        for event in tail:
            if isinstance(event, Ended | CompositionEnded | Started | CompositionStarted | StepBegan):
                ended = event if isinstance(event, Ended | CompositionEnded) else None
            for line in narrate(event):
                console.print(line)
        if not (running and follow):
            break
        time.sleep(_POLL_SECONDS)
    if running or not ended:
        say("\nIt is still running." if running else "\nIt is not running, and recorded no ending.")
        return ralph.Outcome.INTERRUPTED if follow else 0
    console.print(verdict(ended.outcome, ended.reason, ended.label), next_command(ended.next), sep="\n")
    return ended.outcome if follow else 0


def stop(name: Which = None, branch: Branch = None, json: Json = False) -> None:
    """Nothing is lost: the command that started the run carries on from there."""
    repository = ralph.Repository.find()
    places = _places(repository, name, branch)
    if pid := holder(repository, places[0]) or holder(repository, places[1]):
        _end(repository, pid, places)
    if json:
        print_json({"stopped": bool(pid), "pid": pid})
    else:
        say("Stopped. Run the same command to carry on." if pid else "It is not running.")


def _end(repository: "ralph.Repository", pid: int, places: tuple[Path, Path]) -> None:
    others = [s for s in ralph.list_sandboxes(repository) if s.path != places[0]]
    if any(pid in (holder(repository, s.path), holder(repository, s.run_folder)) for s in others):
        raise ralph.UsageError(f"Process {pid} runs other sandboxes too. To stop them all: kill {pid}")
    with suppress(ProcessLookupError):
        os.kill(pid, signal.SIGTERM)
        # One that was suspended with Ctrl-Z could not act on that.
        os.kill(pid, signal.SIGCONT)
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while any(holder(repository, place) == pid for place in places):
        if time.monotonic() > deadline:
            raise ralph.Stop(ralph.Outcome.GUARD, f"It has not stopped yet. Nothing is lost if you run: kill -9 {pid}")
        time.sleep(_POLL_SECONDS)
