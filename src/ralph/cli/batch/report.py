"""`composer report`."""

import json as jsonlib
import sys
from pathlib import Path
from typing import Annotated

import typer

from ralph.cli.flags import Json
from ralph.cli.output import say
from ralph.errors import UsageError


def report(
    name: Annotated[
        str | None,
        typer.Argument(help="A sandbox or a unique prefix; . is this checkout. [default: the latest]", metavar="[ID]"),
    ] = None,
    html: Annotated[bool, typer.Option("--html", help="One page that works offline.")] = False,
    text: Annotated[bool, typer.Option("--text", help="Tables for a terminal. This is the default.")] = False,
    json: Json = False,
    out: Annotated[
        str | None, typer.Option("--out", help="Write it here; .html and .json choose the format.", metavar="FILE")
    ] = None,
) -> None:
    """Without --out, a page goes to the run's folder and its path is printed; `--out -` prints the page."""
    from ralph.compose.report.formats import as_json, as_text
    from ralph.compose.report.page import as_html
    from ralph.compose.report.runs import report_on
    from ralph.workspace.repository import Repository

    if html + text + json > 1:
        raise UsageError("Choose one of --html, --text and --json.")
    suffix = "" if html or text or json else Path(out or "").suffix.lower()
    found = report_on(name)
    if html or suffix in (".html", ".htm"):
        content, out = as_html(found), out or str(Repository.find().run_folder(found.name) / "report.html")
    else:
        content = jsonlib.dumps(as_json(found), indent=2) + "\n" if json or suffix == ".json" else as_text(found)
    if out in (None, "-"):
        sys.stdout.write(content)
    else:
        _write(Path(str(out)), content)
        say(jsonlib.dumps(out) if json else str(out))


def _write(path: Path, content: str) -> None:
    try:
        path.write_text(content, encoding="utf-8")
    except (FileNotFoundError, IsADirectoryError) as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}. Name another file with --out.") from error
