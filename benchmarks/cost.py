"""Model calls, billed input and wall time of Ralph beside a shell loop around the real `claude`."""

import sys
from dataclasses import dataclass
from statistics import median

from benchmarks import tasks
from benchmarks.bench import ROOT, place, table
from benchmarks.simulation import Clock, Simulation
from ralph.testing import ScriptedModel
from ralph.testing.billing import BYTES_PER_TOKEN, PromptCache

MODEL = "claude-sonnet-5-6"
QUIET = dict.fromkeys(["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_TELEMETRY", "DISABLE_AUTOUPDATER"], "1")
LOOP = ["bash", str(ROOT / "benchmarks/shell_loop.sh")]
RALPH = ["sandbox", "ralph", "x", "--check", tasks.CHECK, "--model", MODEL]
HARNESSES = {
    "ralph": [*RALPH, "--agent", "builtin"],
    "claude --bare": [*LOOP, "--bare"],
    "ralph --agent claude": [*RALPH, "--agent", "claude"],
    "claude": LOOP,
}
SHORT, LONG = 10, 200
"""Seconds a reply on the simulated clock. At the second, a role's cache expires while the other role works."""


@dataclass(frozen=True)
class Cost:
    calls: int
    kilobytes: float
    seconds: float
    megabytes: float


def installed_claude():
    """Only the one that .ci/setup installs: any other may be logged in to a real account."""
    return path if (path := ROOT / ".tools/agents/bin/claude").exists() else None


def measure(harness, task, *, batches=False, seconds=SHORT, delay=0.0):
    with place() as where:
        where.commit(task.files)
        if claude := installed_claude():
            (where.folder / "bin/claude").symlink_to(claude)
        is_ralph, base, clock = (
            harness.startswith("ralph"),
            where.git("rev-parse", "--short", "HEAD"),
            Clock(where.folder / "clock"),
        )
        root = where.folder / "project-sandboxes/x" if is_ralph else where.project
        simulation = Simulation(task, root, base, batches=batches, seconds=seconds, clock=clock)
        with ScriptedModel(simulation, simulation, delay=delay, cache=PromptCache(clock)) as model:
            env = {**model.env, **QUIET, "REQUEST": task.request, "CHECK": tasks.CHECK, "BASE": base, "MODEL": MODEL}
            env |= clock.env if seconds == LONG else {}
            argv = [*HARNESSES[harness], *(["--context", task.request] if is_ralph else [])]
            # Watching the memory would slow an instant run.
            ran = where.run(argv, env, memory=delay > 0)
        if ran.status or simulation.errors or not simulation.finished:
            sys.exit(f"{harness} did not finish {task.name}: {simulation.errors}\n{ran.output}")
        return Cost(len(model.requests), model.billed_tokens * BYTES_PER_TOKEN / 1000, ran.seconds, ran.megabytes)


def _pair(ours, theirs, form):
    return f"{ours:{form}}" if theirs is None else f"{ours:{form}} / {theirs:{form}} = {ours / theirs:.2f}"


def costs(ours, peer, chosen, **style):
    for name, shape in chosen.items():
        task, row = tasks.make(name, **shape), [name]
        for seconds in (SHORT, LONG):
            a, b = (each and measure(each, task, seconds=seconds, **style) for each in (ours, peer))
            row += [_pair(a.calls, b and b.calls, "d")] if seconds == SHORT else []
            row.append(_pair(a.kilobytes, b and b.kilobytes, ".0f"))
        yield row


def times(harnesses):
    task = tasks.make("one file", **tasks.TUNED["one file"])
    # In turns, so that a machine whose speed drifts slows them all alike.
    turns = [{harness: measure(harness, task) for harness in harnesses} for _ in range(9)]
    for harness in harnesses:
        instant = [turn[harness] for turn in turns]
        slow, batched = (measure(harness, task, delay=2, batches=batches) for batches in (False, True))
        yield (
            harness,
            f"{median(c.seconds for c in instant):.2f} s",
            f"{slow.seconds:.1f} s",
            f"{batched.seconds:.1f} s",
            f"{slow.megabytes:.0f} MB",
        )


def main(chosen=tasks.TUNED | tasks.HELD_OUT):
    header = ["Task", "Model calls", "Billed KB, short passes", "Billed KB, long passes"]
    peer = "claude --bare" if installed_claude() else None
    if not peer:
        print("The peers are left out: `bash .ci/setup/agents.sh` installs the `claude` that they need.")
    table(f"Built-in agent / {peer}, one call a reply", header, costs("ralph", peer, chosen))
    table(f"Built-in agent / {peer}, calls batched", header, costs("ralph", peer, chosen, batches=True))
    if peer:
        table("--agent claude / claude, one call a reply", header, costs("ralph --agent claude", "claude", chosen))
    table(
        "Wall time",
        ["Harness", "Instant model", "2 s a reply", "2 s, calls batched", "Peak memory"],
        times(HARNESSES if peer else ["ralph"]),
    )


if __name__ == "__main__":
    main()
