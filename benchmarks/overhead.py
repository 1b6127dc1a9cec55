"""Ralph's own time: start-up of the quick commands, and the loop's work per round in small and large repositories."""

import itertools
import json
import sys
import time
from statistics import median

from benchmarks.bench import place, table
from ralph.testing import CLEAN, Call, ScriptedModel, review

ROUNDS = 6
CREATE = "import ralph\nfor n in range(100): ralph.create_sandbox(f'box{n}', 'Do it')"
LOOP = """
import json, ralph
began = []
listen = lambda event: isinstance(event, ralph.events.IterationStarted) and began.append(event.ts)
options = ralph.Settings(checks=["true"], max_iterations=9, stalemate_rounds=9)
assert ralph.Loop("x", "Raise the value in app.py", options, listeners=[listen]).run().clean
print(json.dumps(began))
"""


def typical(where, argv, runs=15):
    measured = [where.run(argv) for _ in range(runs)]
    assert not measured[0].status, measured[0].output
    return median(each.seconds for each in measured)


def start_up():
    with place() as where:
        where.commit({"app.py": ""})
        where.run([sys.executable, "-c", CREATE])
        floor = typical(where, [sys.executable, "-c", "import typer"])
        yield '`python -c "import typer"`', f"{floor * 1000:.0f} ms", ""
        for command in ("--help", "ralph --help", "list", "status box7", "path box7", "size", "diff box7", "roles"):
            seconds = typical(where, ["sandbox", *command.split()])
            yield f"`sandbox {command}`", f"{seconds * 1000:.0f} ms", f"{seconds / floor:.1f}"


def many_files(number):
    return {f"d{n // 2500}/e{n // 50}/f{n}.py": f"A = {n}\n" for n in range(number)}


def per_round(files):
    values = itertools.count(1)

    def develop(request):
        return [Call("write_file", path="app.py", content=f"VALUE = {next(values)}\n"), Call("declare_done")]

    with (
        place() as where,
        ScriptedModel(develop, [*(review([f"Thing {n}"]) for n in range(ROUNDS - 1)), CLEAN]) as model,
    ):
        where.commit({"app.py": "", **many_files(files)})
        created = where.run(["sandbox", "create", "x"])
        time.sleep(2)
        ran = where.run([sys.executable, "-c", LOOP], model.env)
        assert not ran.status, ran.output
        seconds = median(after - before for before, after in itertools.pairwise(json.loads(ran.output)))
        status = typical(where, ["git", "-C", "../project-sandboxes/x", "status"], 7)
        return (
            f"{files:,}",
            f"{created.seconds:.2f} s",
            f"{seconds * 1000:.0f} ms",
            f"{status * 1000:.0f} ms",
            f"{seconds / status:.1f}",
        )


def main():
    table("Quick commands, with 100 sandboxes", ["Command", "Time", "Ratio"], start_up())
    header = ["Files", "`sandbox create`", "One round", "`git status`", "Ratio"]
    table("The loop's own work", header, map(per_round, (200, 50_000)))


if __name__ == "__main__":
    main()
