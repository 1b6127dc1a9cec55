"""How long `composer report` takes for a long run, as a whole command."""

import os
from statistics import median
from unittest import mock

from benchmarks.bench import place, table
from ralph.journal import events as e
from ralph.journal.journal import Journal
from ralph.workspace.repository import Repository

RUNS = 5


def lengthen(journal, numbers):
    """Passes of 100 tool calls, each asked for by a model call of its own."""
    for number in numbers:
        id = f"long-{number // 100}"
        if number % 100 == 0:
            journal.record(e.PassStarted(id, "developer", "developer", "builtin", 3, id, "", ""))
        journal.record(e.ModelCalled(id, "developer", "claude-sonnet-5-6", e.Usage(40, 200, 30_000, 500, 0.01)))
        journal.record(e.ToolCalled(id, "developer", "run_command", {"command": f"pytest -q tests/test_{number}.py"}))
        if number % 100 == 99:
            journal.record(e.PassEnded(id, "developer", "developer", 3, "finished", "Run the tests", ""))


def main():
    rows = []
    with place() as where, mock.patch.dict(os.environ, where.env, clear=True):
        where.commit({"app.py": ""})
        journal, out = Journal(Repository.find(where.project).run_folder("long")), where.folder / "out"
        for have, calls in ((0, 1_000), (1_000, 10_000)):
            lengthen(journal, range(have, calls))
            for form in ("--html", "--json", "--text"):
                runs = [where.run(["composer", "report", "long", form, "--out", out]) for _ in range(RUNS)]
                assert not runs[0].status, runs[0].output
                seconds = median(run.seconds for run in runs)
                rows.append((f"{calls:,}", form, f"{seconds:.2f}", f"{out.stat().st_size / 1e6:.2f}"))
    table(f"composer report (median of {RUNS})", ("Tool calls", "Format", "Seconds", "MB"), rows)


if __name__ == "__main__":
    main()
