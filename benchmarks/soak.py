"""Kills the main job at seeded random instants and reruns it. Every run must end as an undisturbed one does."""

import os
import random
import signal
import subprocess
import sys
import time
from collections import Counter
from dataclasses import dataclass
from itertools import dropwhile

import psutil

from benchmarks.bench import place, table
from ralph.journal.events import Checked, Ended
from ralph.journal.journal import read_events
from ralph.testing import CLEAN, Call, ScriptedModel, review

JOB = ["sandbox", "ralph", "x", "--context", "Raise the value", "--check", "! grep -- - app.py"]
ENTRIES = ("## Iteration", "### Developer", "### Checks", "### Review", "\nCommit ")
FAILED, FOUND = "# Failed:", "The value is too low"


@dataclass(frozen=True)
class Ending:
    status: int
    tree: str
    commits: str
    log: Counter
    left: int


def developer(request):
    """Its answer depends only on the conversation, as a rerun may ask again."""
    value = 2 if FOUND in request.text else 1 if FAILED in request.text else -1
    if request.messages[-1]["content"][-1]["type"] == "text":
        return [
            Call("write_file", path="app.py", content=f"VALUE = {value}\n"),
            Call("run_command", command="sleep 0.05"),
        ]
    return f"Set the value to {value}"


def reviewer(request):
    if request.messages[-1]["content"][-1]["type"] == "text":
        return Call("read_file", path="app.py")
    return CLEAN if "VALUE = 2" in request.last else review([f"[app.py:1] {FOUND}"])


def kill(process, chance):
    """Ralph alone, its process group, or it and every descendant; by SIGKILL mostly, and otherwise as Ctrl-C does."""
    how = chance.choice(["alone", "group", "all", "all", "ctrl-c", "term"])
    victims = psutil.Process(process.pid).children(recursive=True) if how == "all" else []
    send = os.killpg if how in ("group", "ctrl-c") else os.kill
    send(process.pid, {"ctrl-c": signal.SIGINT, "term": signal.SIGTERM}.get(how, signal.SIGKILL))
    for victim in victims:
        try:
            victim.kill()
        except psutil.Error:
            continue
    process.wait()


def one_job(chance, kills, span):
    """Returns how it ended, its model calls, the kills that landed, and the seconds that its last command worked."""
    with place() as where, ScriptedModel(developer, reviewer, delay=0.02) as model:
        where.commit({"app.py": "VALUE = 0\n"})
        env, landed = model.env | {name: os.environ[name] for name in ["RALPH_ISOLATION"] if name in os.environ}, 0
        for attempt in range(kills + 1):
            process = where.start([sys.executable, "-c", _WHEN_LOADED, *JOB[1:]], env, subprocess.PIPE)
            process.stdout.readline()
            began = time.monotonic()
            try:
                process.wait(chance.uniform(0, span) if attempt < kills else None)
                break
            except subprocess.TimeoutExpired:
                kill(process, chance)
                landed += 1
        seconds, said = time.monotonic() - began, process.stdout.read().decode()
        assert process.returncode == 0, said
        return _ending(where, process.returncode), len(model.requests), landed, seconds


# Most of an instant run is imports, where a kill would show nothing.
_WHEN_LOADED = """
import gc; gc.disable()
import ralph.agents.builtin.claude_sdk, ralph.cli.running, ralph.loop.command, ralph.cli.main
print(flush=True)
ralph.cli.main.sandbox()
"""


def _ending(where, status):
    log = (where.folder / "project-sandboxes/x/ralph-log.md").read_text()
    entries = Counter({entry: log.count(entry) for entry in ENTRIES})
    entries["### Checks"] -= _later_checks(where)
    left = sum(str(where.folder) in (process.info["cwd"] or "") for process in psutil.process_iter(["cwd"]))
    commits = where.git("log", "--format=%s", "main..sandbox/x")
    return Ending(status, where.git("rev-parse", "sandbox/x^{tree}"), commits, entries, left)


def _later_checks(where):
    """A kill can land once the run has ended. The rerun is then a new command, which checks the files again."""
    (folder,) = where.folder.glob("home/.ralph/projects/*/runs/x")
    later = dropwhile(lambda event: not isinstance(event, Ended) or event.outcome, read_events(folder))
    return sum(isinstance(event, Checked) for event in later)


def soak(kills, seed=0):
    chance, tally = random.Random(seed), Counter()
    expected, calls, _, seconds = one_job(chance, 0, 0)
    while tally["kills"] < kills:
        ending, made, landed, _ = one_job(
            chance, min(5, kills - tally["kills"]), seconds * chance.choice([0.2, 0.5, 1])
        )
        assert ending == expected, f"{ending} is not {expected}"
        assert made - calls <= landed, f"{made - calls} model calls were repeated after {landed} kills"
        tally.update(kills=landed, jobs=1, repeated=made - calls)
    return tally


def main():
    tally = soak(200)
    header = ["Kills", "Jobs", "Jobs that ended otherwise", "Model calls repeated"]
    table("Recovery", header, [(tally["kills"], tally["jobs"], 0, tally["repeated"])])


if __name__ == "__main__":
    main()
