"""`ralph monitor`."""

from pathlib import Path
from typing import Annotated

import typer

from ralph.cli.flags import Json
from ralph.cli.output import has_terminal, print_json


def monitor(
    name: Annotated[
        str | None,
        typer.Argument(help="A sandbox, or . for this checkout. By default, the latest run.", metavar="[NAME]"),
    ] = None,
    json: Json = False,
) -> None:
    """It only reads. Without a terminal it prints once."""
    from ralph.work.runs import checkout_runs, current_status, latest_runs
    from ralph.workspace.repository import Repository
    from ralph.workspace.sandbox import find_sandbox

    repository = Repository.find(".")
    named = [find_sandbox(repository, name).run_folder] if name not in (None, ".") else None

    def folder() -> Path | None:
        return next(iter(named or (checkout_runs(repository) if name else latest_runs(repository))), None)

    if json:
        print_json(vars(current_status(found)) if (found := folder()) else None)
        return
    from ralph.cli.run.dashboard import show

    show(repository, folder, follow=has_terminal())
