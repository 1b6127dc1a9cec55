"""`composer batch` on one machine."""

import asyncio
import re
import signal
import subprocess
import threading
import time
from itertools import pairwise
from pathlib import Path

import pexpect
import pytest
from support.backlog import backlog, developer, name_of, request, reviewer, states, turn
from support.github import fake_github, host_on_github, needs
from support.processes import wait_for
from support.project import write
from support.roles import add_remote

from ralph.compose.batch.pacing import Throttle
from ralph.journal.events import ModelCalled, Usage, Waiting
from ralph.testing import CLEAN, Fault


def batch(project, *arguments):
    return project.run("composer", "batch", "--json", *arguments)


def test_requests_run_at_once_and_one_failure_does_not_stop_the_rest(project, script):
    together, broken = threading.Barrier(3, timeout=60), {"b"}

    def develop(asked):
        if broken and turn(asked)[2] == 0:
            together.wait()
        return Fault(401, "<b>No</b>") if name_of(asked) in broken else developer(asked)

    model, files = script(develop, reviewer(2)), backlog(project, "a", "b", "c")
    ran = batch(project, *files, "--jobs", 3)

    assert (ran.status, states(ran)) == (6, {"a": "clean", "b": "agent failed", "c": "clean"})
    assert ran.json["usage"]["output"] == sum(usage["output_tokens"] for usage in model.usage)
    assert "&lt;b&gt;No" in Path(ran.json["report"]).read_text()
    assert project.git("show", "sandbox/c:c.py") == "VALUE = 2"
    steps = project.run("composer", "report", "c", "--json").json["by_step"]
    assert {step: part["model_calls"] for step, part in steps.items()} == {"ralph": 4, "pull-request": 0}
    assert project.run("composer", "report", "c").out.startswith("c: clean. The review is clean")

    broken.clear()
    model.requests.clear()
    assert project.sandbox("merge", "a").status == project.sandbox("clean", "a").status == 0
    again = batch(project, *files)

    assert (again.status, again.json["clean"]) == (0, True)
    assert {name_of(asked) for asked in model.requests} == {"b"}

    project.box("c").write({"c.py": "VALUE = 9\n"})
    model.requests.clear()
    assert batch(project, *files).json["clean"]
    assert [(name_of(asked), asked.role) for asked in model.requests] == [("c", "reviewer")]


def test_the_budget_is_for_all_requests_together(project, script):
    model, files = script(developer, reviewer(1)), backlog(project, "a", "b", "c")
    one = batch(project, files[0]).json["usage"]["cost"]
    model.requests.clear()

    ran = batch(project, *files[1:], *backlog(project, "d"), files[0], "--jobs", 1, "--budget", one * 1.1)

    assert (ran.status, states(ran)) == (5, {"b": "clean", "c": "guard", "d": "guard", "a": "clean"})
    assert len(model.requests) == 3
    assert not project.box("d").root.exists()


def test_a_429_holds_back_the_other_requests(project, script):
    refused, calls, arrived = [], [], threading.Event()

    def develop(asked):
        if name_of(asked) == "b":
            arrived.set()
            wait_for(lambda: project.events(Waiting, "a"))
        elif not refused and arrived.wait(60):
            refused.append(time.time())
            return Fault(429, "Slow down.", {"retry-after": "1.5"})
        return developer(asked)

    script(develop, lambda asked: calls.append(time.time()) or CLEAN)

    project.commit({".ralph.toml": 'isolation = "none"'})
    ran = batch(project, *backlog(project, "a", "b"))

    assert ran.status == 0
    assert [ran.err.count(said) for said in ("paid by ANTHROPIC_API_KEY", "Slow down.", "Ignored isolation")] == [
        1,
        1,
        1,
    ]
    assert min(calls) >= project.events(Waiting, "a")[0].until


def test_calls_are_spaced_by_the_rate_and_more_widely_after_a_429(monkeypatch):
    now = [1000.0]

    async def sleep(seconds):
        now[0] += seconds

    async def gaps(throttle):
        times = []
        for _ in range(3):
            await throttle.turn()
            times.append(now[0])
        return [round(later - earlier, 3) for earlier, later in pairwise(times)]

    monkeypatch.setattr(time, "time", lambda: now[0])
    monkeypatch.setattr(asyncio, "sleep", sleep)
    throttle = Throttle(60)
    throttle(Waiting("The connection failed.", now[0] + 500, ts=now[0]))
    assert asyncio.run(gaps(throttle)) == [1, 1]
    for _ in range(30):
        throttle(Waiting("The provider answered 429: no.", now[0] + 5, ts=now[0]))
    assert asyncio.run(gaps(throttle)) == [2, 2]
    for _ in range(30):
        throttle(ModelCalled("1", "developer", "model", Usage()))
    assert asyncio.run(gaps(throttle)) == [1, 1]
    assert now[0] < 1020


def test_a_sandbox_of_the_users_is_left_alone(project, script):
    model, files = script([write()], [CLEAN]), backlog(project, "a")
    assert batch(project, *files).status == project.sandbox("clean", "a", "--force").status == 0
    project.sandbox("create", "a", "--context", "Mine")
    model.requests.clear()

    ran = batch(project, *files)

    assert (ran.status, model.requests, project.box("a").read("feature-request.md")) == (64, [], "Mine\n")


def test_an_edited_request_is_done_in_the_same_sandbox(project, script):
    model, (file,) = script([write(), write("VALUE = 2\n")], [CLEAN, CLEAN]), backlog(project, "a")
    batch(project, file)
    Path(file).write_bytes("\ufeffMake it two.\r\n".encode())

    assert batch(project, file).status == 0
    assert ("Make it two." in model.requests[2].text, project.git("show", "sandbox/a:app.py")) == (True, "VALUE = 2")


def test_only_clean_work_is_pushed_and_only_when_asked(project, script):
    script(developer, lambda asked: reviewer(1 if name_of(asked) == "a" else 9)(asked))
    remote, files = add_remote(project), backlog(project, "a", "b")

    batch(project, files[0])
    assert remote.git("branch", "--list", "sandbox/*") == ""
    assert batch(project, *files, "--pr", "-n", 1).status == 1
    assert remote.git("branch", "--list", "sandbox/*") == "sandbox/a"


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ([], "There are no requests"),
        (["a.md", "missing.md"], "Cannot read missing.md"),
        (["a.md", "empty.md"], "empty.md: The request is empty"),
        (["a.md", "wide.md"], "wide.md is not UTF-8"),
        (["a.md", "other/A.txt"], "share the sandbox"),
        (["a.md", "--jobs", "0"], "at least 1"),
        (["a.md", "--rate", "nan"], "above 0"),
        (["a.md", "--composition", "ful"], "Did you mean full"),
        (["a.md", "--base", "nope"], "no branch or commit nope"),
        (["a.md", "--cancel"], "need --temporal"),
        (["a.md", "--temporal", "127.0.0.1:9"], "--remote"),
        (["a.md", "--temporal", "127.0.0.1:9", "--jobs", "2"], "composer worker"),
        (["a.md", "--temporal", "127.0.0.1:9", "--isolation", "none"], "--isolation is each worker's own"),
        (["a.md", "--temporal", "127.0.0.1:9", "--setup", "make"], "--setup is each worker's own"),
        (["a.md", "--temporal", "127.0.0.1:9", "--remote", "."], ".ralph.toml is not as it is here"),
    ],
)
def test_bad_input_is_refused_before_anything_begins(project, script, arguments, said):
    model = script()
    project.write({"a.md": "A", "other/A.txt": "B", "empty.md": "\n", "wide.md": "A".encode("utf-16")})
    project.write({".ralph.toml": 'checks = ["make test"]'})

    ran = project.run("composer", "batch", *arguments)

    assert (ran.status, ran.err.count("\n"), model.requests) == (64, 1, [])
    assert said in ran.err
    assert not project.box().root.parent.exists()


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_batch_that_is_stopped_pays_again_only_for_the_calls_in_flight(project, script, stop):
    stopped, names = threading.Event(), [f"r{number}" for number in range(12)]

    def review(asked):
        stopped.wait(90)
        return reviewer(2)(asked)

    model, files = script(developer, review), backlog(project, *names)
    with subprocess.Popen(["composer", "batch", *files, "--jobs", "10"], stdout=subprocess.PIPE, text=True) as process:
        wait_for(lambda: len(model.asked("reviewer")) == 10)
        process.send_signal(stop)
        said = process.communicate()[0]
    stopped.set()

    assert stop == signal.SIGKILL or (process.returncode, "12 requests interrupted" in said) == (130, True)
    assert batch(project, *files, "--jobs", 12).status == 0
    assert (len(model.asked("developer")), len(model.asked("reviewer"))) == (24, 34)


@pytest.mark.slow
@needs("gh")
def test_each_issue_with_a_label_becomes_one_pull_request(project, script):
    script(developer, reviewer(1))
    host_on_github(project, add_remote(project))
    with fake_github() as github:
        for name, label in (("a", "for ralph"), ("b", "other"), ("c", "for ralph")):
            github.add_issue(f"Raise {name}", request(name), [label])

        assert batch(project, "--label", "none").status == 64
        for _ in range(2):
            ran = batch(project, "--label", "for ralph", "--pr")
            assert states(ran) == {"issue-1": "clean", "issue-3": "clean"}

    closes = {pull["headRefName"]: re.search(r"Closes \S+/issues/(\d)", pull["body"])[1] for pull in github.pulls}
    assert (closes, len(github.pulls)) == ({"sandbox/issue-1": "1", "sandbox/issue-3": "3"}, 2)
    assert {row["pull_request"] for row in ran.json["requests"]} == {pull["url"] for pull in github.pulls}


@pytest.mark.slow
def test_the_live_table(project, script):
    seen = threading.Event()
    script(developer, lambda asked: seen.wait(60) and CLEAN)
    files = backlog(project, "first", "second")

    with pexpect.spawn("composer", ["batch", *files, "--jobs", "1"], encoding="utf-8", timeout=60) as terminal:
        terminal.expect(r"first +reviewing +1 .*second.*queued")
        seen.set()
        terminal.expect("2 clean.*; 4 model calls.*Report: ")
        assert terminal.wait() == 0
