"""How long `composer report` takes for a long run, as a whole command."""

import io
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import redirect_stdout
from pathlib import Path

from ralph.cli.output import print_table
from ralph.cli.sandbox.demo import run_demo
from ralph.journal import events as e
from ralph.journal.journal import Journal
from ralph.workspace.repository import Repository

RUNS = 5


def lengthen(journal: Journal, calls: int) -> None:
    """Passes of 100 tool calls, each asked for by a model call of its own."""
    for number in range(calls):
        id = f"long-{number // 100}"
        if number % 100 == 0:
            journal.record(e.PassStarted(id, "developer", "developer", "builtin", 3, id, "", ""))
        journal.record(e.ModelCalled(id, "developer", "claude-sonnet-5-6", e.Usage(40, 200, 30_000, 500, 0.01)))
        journal.record(e.ToolCalled(id, "developer", "run_command", {"command": f"pytest -q tests/test_{number}.py"}))
        if number % 100 == 99:
            journal.record(e.PassEnded(id, "developer", "developer", 3, "finished", "Run the tests", ""))


def seconds(project: Path, form: str) -> float:
    began = time.perf_counter()
    command = [sys.executable, "-m", "ralph", "composer", "report", "demo", form, "--out", str(project.parent / "out")]
    subprocess.run(command, cwd=project, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - began


def main() -> None:
    rows = [("TOOL CALLS", "FORMAT", f"SECONDS (MEDIAN OF {RUNS})", "MB")]
    with tempfile.TemporaryDirectory() as name, redirect_stdout(io.StringIO()):
        repository = Repository.find(run_demo(Path(name).resolve()).path)
        journal, have = Journal(repository.run_folder("demo")), 0
        for calls in (1_000, 10_000):
            lengthen(journal, calls - have)
            have = calls
            for form in ("--html", "--json", "--text"):
                median = statistics.median(seconds(repository.main, form) for _ in range(RUNS))
                size = (repository.main.parent / "out").stat().st_size / 1e6
                rows.append((f"{calls:,}", form, f"{median:.2f}", f"{size:.2f}"))
    print_table(rows)


if __name__ == "__main__":
    main()
