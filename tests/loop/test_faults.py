"""The fault table: the exit status for each, and no process left."""

import os
import time

import pytest
from support.processes import peak_memory, running_in, start
from support.project import run, write

from ralph import events
from ralph.testing import CLEAN, Call, Fault, Reply

NOW = {"retry-after": "0"}
PASSING = {
    **{str(status): Fault(status, headers=NOW) for status in (408, 409, 429, 500, 502, 503, 504, 529)},
    "cut stream": Reply(calls=write("half"), broken=True),
    "hang": Reply("Late", delay=60),
    "max_tokens": Reply(calls=write("half"), stop_reason="max_tokens"),
    "malformed": Reply(calls=write("half"), stop_reason="schema_enforcement_failed"),
    "pause_turn": Reply("One moment", stop_reason="pause_turn"),
    "overflow": Fault(400, "prompt is too long: 1000001 tokens"),
    "usage limit": Fault(429, "You've hit your usage limit. Try again in 1 second."),
}
FATAL = {
    **{str(status): Fault(status, "the provider's reason") for status in (400, 401, 402, 403, 404, 422)},
    "refusal": Reply("No", stop_reason="refusal"),
}


@pytest.mark.parametrize("fault", PASSING)
def test_passing_fault_uses_no_iteration(project, script, fault):
    script([PASSING[fault], write(path="new.py")], [CLEAN])
    ran = project.ralph("-n", 1, "--idle-timeout", 0.05 if fault == "hang" else 1)
    assert (ran.status, project.box().read("app.py")) == (0, "VALUE = 0\n")


@pytest.mark.parametrize("fault", FATAL)
def test_fatal_fault_fails_at_once_and_uses_no_iteration(project, script, fault):
    model = script([FATAL[fault], write()], [CLEAN])
    ran = project.ralph()
    assert (ran.status, len(model.requests)) == (6, 1)
    assert ("refused" if fault == "refusal" else "the provider's reason") in ran.out
    assert project.ralph().status == 0
    assert len(project.events(events.IterationStarted)) == 1


def test_retries_end(project, script):
    model = script(lambda request: Fault(529, "Overloaded", NOW))
    ran = project.ralph()
    assert (ran.status, len(model.requests), "Overloaded (tried 7 times)" in ran.out) == (6, 7, True)


def test_nothing_listening(project, script):
    script()
    os.environ |= {"ANTHROPIC_BASE_URL": "http://127.0.0.1:9", "RALPH_RETRIES": "1"}
    assert "connection to 127.0.0.1 failed" in project.ralph().out


def test_retry_after_is_honoured_with_the_clock_stopped(project, script):
    times = []
    stamped = lambda answer: lambda request: times.append(time.time()) or answer  # noqa: E731
    script([stamped(Fault(429, headers={"retry-after": "3"})), stamped(write())], [CLEAN])
    assert project.ralph("--timeout", 0.045, "-n", 1).status == 0
    assert times[1] - times[0] >= 3


def test_usage_limit_beyond_the_longest_wait_stops(project, script):
    script([Fault(429, "Out of quota", {"retry-after": "90000"})])
    ran = project.ralph()
    assert (ran.status, "--max-wait" in ran.out) == (5, True)


def test_talk_of_rate_limits_is_not_a_limit(project, script):
    script([run("echo 429 usage limit reached; false"), write(summary="Handle usage limit reached")], [CLEAN])
    assert (project.ralph().status, project.events(events.Waiting)) == (0, [])


@pytest.mark.parametrize(
    "command",
    [
        run("trap '' TERM; sleep 600 & wait", timeout=1),
        run("setsid env -i sh -c 'sleep 600 &' >/dev/null 2>&1"),
        run("sleep 600 &"),
        run("cat; read line; true"),
    ],
    ids=["ignores TERM", "daemon", "holds the pipe", "reads stdin"],
)
def test_no_child_is_left(project, script, command):
    script([command, write()], [CLEAN])
    assert project.ralph().status == 0
    assert running_in(project.box().root) == []


@pytest.mark.slow
def test_gigabyte_of_output(project, script):
    model = script([run("echo first; head -c 1000000000 /dev/zero | tr '\\0' x; echo; echo last"), write()], [CLEAN])
    process = start(project)
    peak = peak_memory(process)
    said = model.requests[1].last
    assert (process.returncode, said.split()[0], "last" in said, "redirect" in said) == (0, "first", True, True)
    assert len(said) < 30_000 and peak < 300e6


def test_tool_that_the_role_lacks_is_an_error_for_the_model(project, script):
    model = script([write()], [Call("write_file", path="app.py", content="x"), CLEAN])
    assert project.ralph().status == 0
    assert "no tool write_file" in model.requests[-1].last
