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


def model():
    return ScriptedModel(backlog.developer, backlog.reviewer(ROUNDS), delay=DELAY)


def one_process(requests):
    """Seconds, and the peak of Ralph's own process in MB."""
    with place() as where, model() as scripted:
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


def two_workers(requests=20):
    with place() as where, model() as scripted, fleet.temporal_server(where.folder) as address:
        command, remote = prepare(where, requests), where.folder / "remote.git"
        where.git("init", "-q", "--bare", str(remote))
        command += ["--temporal", address, "--remote", str(remote), "--heartbeat", "10", "--json"]
        with (
            mock.patch.dict(os.environ, where.env | scripted.env, clear=True),
            fleet.Workers(address, remote, where.folder) as workers,
        ):
            doomed, _ = (workers.start(name, "--jobs", 5) for name in ("one", "two"))
            began = time.perf_counter()
            streams = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
            submitter = subprocess.Popen(command, cwd=where.project, env=where.env, **streams)
            processes.wait_for(lambda: len(scripted.requests) >= 35)
            doomed.kill()
            rows = json.loads(submitter.communicate()[0])["requests"]
            seconds, taken_over = time.perf_counter() - began, workers.log("two").count("carrying on")
        commits = [int(where.git("rev-list", "--count", f"main..sandbox/{row['name']}")) for row in rows]
    again = Counter(map(backlog.turn, scripted.requests)) - Counter({*map(backlog.turn, scripted.requests)})
    clean = sum(row["state"] == "clean" for row in rows)
    header = ("Clean", "With one commit a round", "Taken over", "Model calls", "Made again", "Most for one", "Seconds")
    most = max(Counter(name for name, _, _ in again.elements()).values(), default=0)
    figures = (clean, commits.count(ROUNDS), taken_over, len(scripted.requests), again.total(), most, f"{seconds:.0f}")
    table(f"{requests} requests on two workers, one killed with SIGKILL", header, [figures])


def main():
    if sys.argv[1:] != ["temporal"]:
        one_machine()
    if sys.argv[1:] != ["local"]:
        two_workers() if fleet.TEMPORAL.exists() else print(fleet.MISSING)


if __name__ == "__main__":
    main()
