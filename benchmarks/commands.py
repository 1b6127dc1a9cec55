"""Every other command, once through a sandbox's life, in a small and a large repository."""

import itertools
import sys
import time
from statistics import median

from benchmarks.bench import place, table
from benchmarks.overhead import many_files
from ralph.testing import CLEAN, Call, ScriptedModel

LIVES = 3
LIBRARY = "import ralph; assert ralph.Loop('{}', 'Raise it', ralph.Settings(checks=['true'])).run().clean"


def life(name):
    """Each step's label and command line."""
    loop = ["sandbox", "ralph", name, "--check", "true", "--context", "Raise it"]
    yield "`sandbox create`", ["sandbox", "create", name]
    yield "`sandbox ralph`, one round", loop
    yield "`sandbox ralph`, already clean", loop
    yield "`Loop.run`, already clean", [sys.executable, "-c", LIBRARY.format(name)]
    for command in ("status", "diff", "log", "size", "sync", "merge"):
        yield f"`sandbox {command}`", ["sandbox", command, name]
    yield "`composer report`", ["composer", "report", name, "--html"]
    yield "`sandbox clean`", ["sandbox", "clean", name]
    yield "`ralph doctor`", ["ralph", "doctor"]
    yield "`ralph run --dry-run`", ["ralph", "run", "--dry-run"]
    yield '`ralph "TASK"`', ["ralph", "--no-confirm", "Add a file"]
    yield "`ralph checkpoint create`", ["ralph", "checkpoint", "create", name]
    yield "`ralph checkpoint revert`", ["ralph", "checkpoint", "revert", name]


def timed(files):
    numbers, seconds = itertools.count(), {}

    def develop(request):
        return [Call("write_file", path=f"new{next(numbers)}.py", content="A = 1\n"), Call("declare_done")]

    with place() as where, ScriptedModel(develop, lambda request: CLEAN) as model:
        where.commit({".ralph/plan.md": "- [ ] Raise it\n", **many_files(files)})
        time.sleep(2)
        for number in range(LIVES):
            for label, argv in life(f"box{number}"):
                ran = where.run(argv, model.env)
                assert not ran.status, ran.output
                seconds.setdefault(label, []).append(ran.seconds)
    return {label: f"{median(times):.2f} s" for label, times in seconds.items()}


def main():
    small, large = timed(200), timed(50_000)
    table(
        "Other commands", ["Command", "200 files", "50,000 files"], ((name, small[name], large[name]) for name in small)
    )


if __name__ == "__main__":
    main()
