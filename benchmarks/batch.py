"""32 three-round requests in one process against one alone; and 20 on two Temporal workers, of which one is killed."""

import json
import os
import subprocess
import sys
import time
from collections import Counter
from statistics import median
from unittest import mock

from benchmarks.bench import ROOT, place, table
from ralph.testing import ScriptedModel

sys.path.insert(0, str(ROOT / "tests"))

from support import backlog, fleet, processes

ROUNDS, DELAY, RUNS = 3, 2, 3


def prepare(where, requests):
    where.commit({"app.py": "VALUE = 0\n", ".ralph.toml": 'checks = ["test -f app.py"]\n'})
    for number in range(requests):
        (where.folder / f"r{number}.md").write_text(backlog.request(f"r{number}"))
    return ["composer", "batch", *(str(where.folder / f"r{number}.md") for number in range(requests))]


def one_process(requests):
    """Seconds, and the peak of Ralph's own process in MB."""
    with place() as where, ScriptedModel(backlog.developer, backlog.reviewer(ROUNDS), delay=DELAY) as scripted:
        command, began = prepare(where, requests), time.perf_counter()
        process = where.start([*command, "--jobs", str(requests)], scripted.env)
        peak = processes.peak_memory(process)
        assert (process.returncode, len(scripted.requests)) == (0, 2 * ROUNDS * requests)
        return time.perf_counter() - began, peak / 1e6


def one_machine():
    runs = {requests: [one_process(requests) for _ in range(RUNS)] for requests in (1, 32)}
    seconds = {requests: median(taken for taken, _ in each) for requests, each in runs.items()}
    rows = [
        (n, f"{seconds[n]:.1f}", f"{seconds[n] / seconds[1]:.2f}", f"{max(peak for _, peak in each):.0f}")
        for n, each in runs.items()
    ]
    title = f"One process, {os.cpu_count()} cores, {DELAY} s a reply (median of {RUNS})"
    table(title, ("Requests", "Seconds", "Times one", "Peak MB"), rows)


def kill_a_worker(after, requests=20):
    """The kill comes `after` that many seconds, counted from the first model call."""
    arrivals = {}

    def timed(answer):
        return lambda asked: arrivals.setdefault(backlog.turn(asked), time.time()) and answer(asked)

    scripted = ScriptedModel(timed(backlog.developer), timed(backlog.reviewer(ROUNDS)), delay=DELAY)
    with place() as where, scripted, fleet.temporal_server(where.folder) as address:
        command, remote = prepare(where, requests), where.folder / "remote.git"
        where.git("init", "-q", "--bare", str(remote))
        command += ["--temporal", address, "--remote", str(remote), "--heartbeat", "10", "--json"]
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        with (
            mock.patch.dict(os.environ, where.env | scripted.env, clear=True),
            fleet.Workers(address, remote, where.folder) as workers,
        ):
            doomed, _ = (workers.start(name, "--jobs", 5) for name in ("one", "two"))
            submitter = subprocess.Popen(command, cwd=where.project, env=where.env, **streams)
            processes.wait_for(lambda: arrivals)
            time.sleep(after)
            doomed.kill()
            killed, rows = time.time(), json.loads(submitter.communicate()[0])["requests"]
            taken_over = workers.log("two").count("carrying on")
        commits = [int(where.git("rev-list", "--count", f"main..sandbox/{row['name']}")) for row in rows]
    again = Counter(map(backlog.turn, scripted.requests)) - Counter(arrivals.keys())
    answered = sum(arrivals[call] + DELAY < killed for call in again)
    clean = sum(row["state"] == "clean" for row in rows)
    return after, clean, commits.count(ROUNDS), taken_over, len(scripted.requests), again.total() - answered, answered


def two_workers():
    header = ("Killed after (s)", "Clean", "With one commit a round", "Resumed from a push", "Model calls")
    header += ("Repeated: in flight", "Repeated: answered, not yet pushed")
    table("20 requests on two workers, one killed with SIGKILL", header, map(kill_a_worker, (4, 9, 20)))


def main():
    if sys.argv[1:] != ["temporal"]:
        one_machine()
    if sys.argv[1:] != ["local"]:
        two_workers() if fleet.TEMPORAL.exists() else print(fleet.MISSING)


if __name__ == "__main__":
    main()
