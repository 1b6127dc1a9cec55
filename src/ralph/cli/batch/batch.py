"""`composer batch` and `composer worker`."""

import asyncio
import logging
import resource
import sys
import time
from contextlib import suppress
from dataclasses import replace
from importlib import import_module
from importlib.util import find_spec
from typing import Annotated

import typer

import ralph
from ralph.cli import collector
from ralph.cli.flags import Base, Json, with_options
from ralph.cli.output import print_json, say
from ralph.config.options import LOOP_GROUPS
from ralph.config.options.compose import ComposeOptions
from ralph.errors import UsageError, missing_extra

_JOBS = 4
Jobs = Annotated[int | None, typer.Option("--jobs", "-j", help=f"Requests at once. [default: {_JOBS}]", metavar="N")]
Rate = Annotated[float | None, typer.Option("--rate", help="Model calls a minute, for all of them.", metavar="N")]
_ONE_RUNS = ("review", "note", "headless", "ports", "login", "print_name")
_OPEN_FILES = 10_240


@with_options(*LOOP_GROUPS, ComposeOptions, without=_ONE_RUNS)
def batch(
    settings: "ralph.Settings",
    files: Annotated[list[str] | None, typer.Argument(help="A request in each.", metavar="[FILE]...")] = None,
    label: Annotated[str | None, typer.Option("--label", help="The open GitHub issues with it.", metavar="L")] = None,
    composition: Annotated[str, typer.Option("--composition", help="For each.", metavar="TYPE")] = "ralph-only",
    role: Annotated[str | None, typer.Option("--role", help="For role steps that name none.", metavar="R")] = None,
    jobs: Jobs = None,
    rate: Rate = None,
    base: Base = None,
    temporal: Annotated[
        str | None, typer.Option("--temporal", help="Send it to this server's workers.", metavar="ADDRESS")
    ] = None,
    heartbeat: Annotated[
        float, typer.Option("--heartbeat", help="The silence after which a worker counts as dead.", metavar="SECONDS")
    ] = 60,
    detach: Annotated[bool, typer.Option("--detach", help="Send it to the workers, and don't wait.")] = False,
    cancel: Annotated[bool, typer.Option("--cancel", help="Stop the workers' work on it.")] = False,
    json: Json = False,
) -> int:
    """Each gets a sandbox named for its file. --budget is for all together. Run it again to do what is left."""
    _check_flags(temporal, own=jobs is not None or rate is not None, detach=detach, cancel=cancel)
    from ralph.cli.batch.table import Table
    from ralph.compose.batch.api import Batch
    from ralph.compose.batch.items import items_from_files, items_from_label
    from ralph.compose.batch.page import write_page

    items = items_from_files(files or ()) + (asyncio.run(items_from_label(label)) if label is not None else [])
    work = Batch(items, composition, settings, ".", base, role, _JOBS if jobs is None else jobs, rate)
    with Table(quiet=json) as table:
        work = replace(work, listeners=[table], tell=table.tell, on_start=table.start, on_end=table.end)
        try:
            if temporal:
                from ralph.compose.fleet.api import Fleet

                fleet = Fleet(temporal, heartbeat)
                tally = fleet.run(work, "cancel" if cancel else "detach" if detach else "wait")
            else:
                _make_room()
                tally = work.run()
        except ralph.Interrupted:
            if not table.tally:
                raise
            tally, detach = table.tally, False
    page = write_page(ralph.Repository.find(), tally)
    table.finish(page, elsewhere=bool(temporal))
    if json:
        print_json({**tally.to_json(), "report": page})
    return max(row.outcome or 0 for row in tally.rows) if detach else tally.exit_code


@with_options(*LOOP_GROUPS, ComposeOptions, without=(*_ONE_RUNS, "pr", "budget"))
def worker(
    settings: "ralph.Settings",
    temporal: Annotated[str, typer.Option("--temporal", help="The server.", metavar="ADDRESS")] = "localhost:7233",
    jobs: Jobs = None,
    rate: Rate = None,
) -> int:
    """--remote is a URL, or a remote of this repository. Ctrl-C or SIGTERM hands its requests to the other workers."""
    _check_flags(temporal)
    from ralph.compose.fleet.worker import Worker

    def tell(line: str) -> None:
        with suppress(OSError):
            say(f"{time.strftime('%H:%M:%S')} {line}")
            sys.stdout.flush()

    # The SDK would repeat each of those lines that is a failure, with a traceback.
    logging.getLogger("temporalio.activity").setLevel(logging.ERROR)
    _make_room()
    with suppress(ralph.Interrupted):
        Worker(temporal, settings, ".", _JOBS if jobs is None else jobs, rate, tell).run()
    return 0


def _check_flags(temporal: str | None, *, own: bool = False, detach: bool = False, cancel: bool = False) -> None:
    if temporal == "":
        raise UsageError("--temporal is empty. Give the server's address, such as localhost:7233.")
    if temporal and not find_spec("temporalio"):
        raise missing_extra("--temporal", "temporal")
    if temporal and own:
        raise UsageError("With --temporal, --jobs and --rate are each worker's own. Pass them to `composer worker`.")
    if detach + cancel > bool(temporal):
        raise UsageError("--detach and --cancel need --temporal, and exclude each other.")


def _make_room() -> None:
    """A loop holds about ten files open, and macOS allows a process 256 unless it asks."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 < soft < _OPEN_FILES:
        resource.setrlimit(resource.RLIMIT_NOFILE, (min(hard, _OPEN_FILES) if hard > 0 else _OPEN_FILES, hard))
    for heavy in ("ralph.loop.command", "ralph.agents.builtin.claude_sdk"):
        import_module(heavy)
    collector.started()
