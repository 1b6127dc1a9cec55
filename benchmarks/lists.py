"""The loop's own time and memory for each task of a long list, with a developer that takes no time."""

import json
import statistics
import sys
import time
from itertools import pairwise

import psutil

from benchmarks.bench import ROOT, place, table


def lists(size):
    titles = [f"Add step {number} to the importer, with a test" for number in range(1, size + 1)]
    tasks = [{"id": f"TASK-{n}", "title": title, "passes": False} for n, title in enumerate(titles, 1)]
    return {
        ".ralph/plan.md": "# Plan\n\n" + "".join(f"- [ ] {title}\n" for title in titles),
        ".agent/tasks.json": json.dumps(tasks, indent=2),
    }


def work_through(size):
    """Runs in the project, and prints a sample for each finished task."""
    import ralph
    from ralph.cli.run.status_file import StatusFile
    from ralph.work.find import find_work

    class Instant:
        async def run(self, brief, stage):
            (stage.root / "app.py").write_text(f"STEP = {brief.id!r}\n")
            return ralph.Answer("Add the step")

    me, samples = psutil.Process(), []

    def sample(event):
        if isinstance(event, ralph.events.TaskDone):
            samples.append((time.perf_counter(), me.memory_info().rss / 1e6))

    work, settings = find_work(), ralph.Settings(max_iterations=size, calls=0)
    listeners = [StatusFile(ralph.Repository.find(), work), sample]
    result = ralph.Loop(".", settings=settings, work=work, developer=Instant(), listeners=listeners).run()
    assert result.exit_code == 0, result.reason
    print(json.dumps(samples))


def measure(file, text, size):
    with place() as here:
        here.commit({"app.py": "", file: text})
        ran = here.run([sys.executable, "-m", "benchmarks.lists", "inside", str(size)], {"PYTHONPATH": str(ROOT)})
    assert ran.status == 0, ran.output
    samples, tenth = json.loads(ran.output), size // 10
    for start in (0, (size - tenth) // 2, size - tenth):
        window = samples[start : start + tenth]
        times = [1000 * (later[0] - earlier[0]) for earlier, later in pairwise(window)]
        yield file, f"{start + 1}–{start + tenth}", f"{statistics.median(times):.0f}", f"{window[-1][1]:.0f}"


def main(size=1000):
    rows = (row for file, text in lists(size).items() for row in measure(file, text, size))
    table(f"A list of {size:,} tasks", ("List", "Tasks", "Median ms a task", "MB"), rows)


if __name__ == "__main__":
    work_through(int(sys.argv[2])) if sys.argv[1:2] == ["inside"] else main(*map(int, sys.argv[1:]))
