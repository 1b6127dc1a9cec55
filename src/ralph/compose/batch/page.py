"""A batch's report."""

from pathlib import Path

from ralph import storage
from ralph.compose.batch.rows import Tally
from ralph.compose.report.page import render
from ralph.outcome import Outcome
from ralph.text import digest
from ralph.workspace.repository import Repository


def write_page(repository: Repository, tally: Tally) -> Path:
    """What needs attention comes first. The same requests always have the same file."""
    rows = sorted(tally.rows, key=lambda row: row.outcome is Outcome.CLEAN)
    folder = storage.make_folder(repository.state / "batches")
    path = folder / f"report-{digest(*sorted(row.name for row in rows))[:8]}.html"
    storage.replace_file(path, render("batch", tally=tally, rows=rows).encode())
    return path
