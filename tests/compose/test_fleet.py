"""Workers behind a real Temporal server."""

import asyncio
import signal
import subprocess
import threading
from collections import Counter

import pytest
from support import clis
from support.backlog import backlog, developer, name_of, reviewer, states, turn
from support.fleet import MISSING, TEMPORAL, Workers, started, temporal_server
from support.processes import wait_for
from support.roles import SPEC, add_remote, cast
from temporalio.client import Client

from ralph.testing import CLEAN, Call
from ralph.testing.server import KEY

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not TEMPORAL.exists(), reason=MISSING)]


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    with temporal_server(tmp_path_factory.mktemp("temporal")) as found:
        yield found


@pytest.fixture
def remote(project):
    return add_remote(project)


@pytest.fixture
def workers(address, remote, tmp_path):
    with Workers(address, remote.root, tmp_path) as made:
        yield made


@pytest.fixture
def batch(project, address):
    flags = ("--json", "--temporal", address, "--remote", "origin", "--heartbeat", 5)
    return lambda *arguments: project.run("composer", "batch", *flags, *arguments)


class Hold:
    """Keeps the model from answering some calls until it is released."""

    def __init__(self, answer, when):
        self.held, self.release = [], threading.Event()
        self._answer, self._when = answer, when

    def __call__(self, asked):
        if self._when(asked) and not self.release.is_set():
            self.held.append(turn(asked))
            self.release.wait(200)
        return self._answer(asked)


async def histories(address):
    client = await Client.connect(address)
    return [history async for history in client.list_workflows().map_histories()]


def test_a_killed_workers_requests_are_finished_by_another_without_repeating_a_pass(
    project, script, remote, workers, batch
):
    second_round = Hold(developer, lambda asked: turn(asked)[2] == 1)
    model, files = script(second_round, reviewer(2)), backlog(project, *"abcde")
    project.commit({".ralph.toml": 'checks = ["test -f app.py"]'})
    sent = batch(*files, "--detach")
    assert (sent.status, "No worker has asked" in sent.err) == (0, True)
    doomed, _ = workers.start("one", "--jobs", 2), workers.start("two", "--jobs", 2)
    wait_for(lambda: len(second_round.held) == 4)
    doomed.kill()
    doomed.wait()
    second_round.release.set()

    ran = batch(*files)

    assert (ran.status, states(ran)) == (0, dict.fromkeys("abcde", "clean"))
    repeated = {call for call, times in Counter(map(turn, model.requests)).items() if times > 1}
    assert len(repeated) == 2
    assert repeated < set(second_round.held)
    assert ran.json["model_calls"] == 20
    for name in "abcde":
        assert project.git("log", "--format=%s", f"main..sandbox/{name}") == f"Raise {name} to 2\nRaise {name} to 1"
    report = project.run("composer", "report", min(repeated)[0], "--json").json
    assert (report["clean"], report["total"]["passes"]) == (True, 4)
    assert "+VALUE = 2" in report["findings"][0]["responses"][0]["patch"]

    recorded = b"".join(e.SerializeToString() for h in asyncio.run(histories(workers.address)) for e in h.events)
    assert b"ralph-work" in recorded
    assert not [text for text in (KEY, "Raise the value", "VALUE", "origin.git") if text.encode() in recorded]
    assert remote.git("for-each-ref", "--format=%(refname)", "refs/heads", "refs/tags") == "refs/heads/main"

    model.requests.clear()
    assert project.sandbox("merge", "a").status == 0
    assert (batch(*files).status, model.requests) == (0, [])


def test_a_worker_that_was_presumed_dead_changes_nothing_when_it_wakes(project, script, remote, workers, batch):
    review = Hold(reviewer(1), lambda asked: True)
    model, files = script(developer, review), backlog(project, "a")
    batch(*files, "--detach")
    # With a free slot, its open poll would swallow the retries too, and the test would only take longer.
    frozen = workers.start("one", "--jobs", 1)
    wait_for(lambda: review.held)
    frozen.send_signal(signal.SIGSTOP)
    review.release.set()
    workers.start("two")
    assert batch(*files).status == 0
    final = remote.git("rev-parse", "refs/ralph/fleet/runs/a")

    frozen.send_signal(signal.SIGCONT)
    wait_for(lambda: "given up" in workers.log("one") or "handed back" in workers.log("one"))

    assert remote.git("rev-parse", "refs/ralph/fleet/runs/a") == final
    assert (len(model.asked("developer")), len(model.asked("reviewer"))) == (1, 2)


def test_cancelling_or_stopping_a_worker_keeps_the_work_of_an_unfinished_pass(project, script, workers, batch):
    def steps(asked):
        done = turn(asked)[2]
        return Call("write_file", path=f"part{done}.py", content="x = 1\n") if done < 2 else "Add the parts"

    second = Hold(steps, lambda asked: turn(asked)[2] == 1)
    third = Hold(second, lambda asked: turn(asked)[2] == 2)
    model, files = script(third, [CLEAN]), backlog(project, "a")
    batch(*files, "--detach")
    assert states(batch(*files, "--cancel")) == {"a": "stopped"}
    first_worker = workers.start("one")
    batch(*files, "--detach")
    wait_for(lambda: second.held)

    cancelled = batch(*files, "--cancel")

    assert (cancelled.status, states(cancelled)) == (4, {"a": "stopped"})
    assert project.box("a").git("status", "--porcelain") == "?? part0.py"

    second.release.set()
    batch(*files, "--detach")
    wait_for(lambda: third.held)
    first_worker.terminate()
    assert first_worker.wait() == 0
    third.release.set()
    workers.start("two")

    assert batch(*files).status == 0
    assert project.git("diff", "--name-only", "main", "sandbox/a") == "part0.py\npart1.py"
    assert [turn(asked)[2] for asked in model.asked("developer")] == [0, 1, 1, 2, 2]


def test_an_ending_is_shown_once_and_then_granted_more_unless_the_user_took_over(project, script, workers, batch):
    model, files = script(developer, reviewer(2)), backlog(project, "a", "b")
    workers.start("one")
    batch(*files, "-n", 1, "--detach")
    wait_for(lambda: workers.log("one").count(": capped") == 2)

    assert (states(batch(*files, "-n", 1)), len(model.requests)) == ({"a": "capped", "b": "capped"}, 4)

    project.box("b").write({"mine.py": "x = 1\n"})
    model.requests.clear()

    assert states(batch(*files, "-n", 1)) == {"a": "clean", "b": "usage"}
    assert ({name_of(asked) for asked in model.requests}, project.box("b").read("mine.py")) == ({"a"}, "x = 1\n")
    assert project.run("composer", "resume", "b").status == 0
    assert project.git("diff", "--name-only", "main", "sandbox/b") == "b.py\nmine.py"
    assert states(batch(*backlog(project, "c"), "--budget", 0.0001)) == {"c": "guard"}


def test_a_whole_composition_runs_on_a_worker_and_the_submitter_publishes_it(
    project, script, remote, workers, batch, monkeypatch
):
    model = cast(script)
    workers.start("one")
    monkeypatch.delenv("ANTHROPIC_API_KEY")

    ran = batch(*backlog(project, "a"), "--composition", "full", "--pr")

    assert (ran.status, model.roles()) == (0, ["analyst", "architect", "developer", "reviewer"])
    assert project.box("a").read("spec.md").strip() == SPEC
    assert remote.git("show", "sandbox/a:app.py") == "VALUE = 1"


def test_the_submitter_can_leave_and_come_back_in_another_clone(project, script, remote, workers, batch, monkeypatch):
    review = Hold(reviewer(1), lambda asked: True)
    model, files = script(developer, review), backlog(project, "a")
    workers.start("one")
    command = ["composer", "batch", *files, "--temporal", workers.address, "--remote", "origin"]
    with started(command, stdout=subprocess.PIPE, text=True) as submitter:
        wait_for(lambda: review.held)
        submitter.send_signal(signal.SIGINT)
        assert "1 request with the workers" in submitter.communicate()[0]
    project.git("clone", "-q", remote.root, "../other")
    monkeypatch.chdir("../other")
    review.release.set()

    assert (submitter.returncode, batch(*files).status, len(model.requests)) == (130, 0, 2)
    assert project.git("-C", "../other", "show", "sandbox/a:a.py") == "VALUE = 1"


def test_an_agent_cli_is_taken_over_without_its_login_travelling(project, script, remote, workers, batch, tmp_path):
    review = Hold(lambda asked: CLEAN, lambda asked: True)
    model, files = (
        script([clis.shell("claude", "echo 'VALUE = 1' > app.py"), "Raise the value"], review),
        backlog(project, "a"),
    )
    clis.install("claude", model.url)
    clis.put(tmp_path / "worker-one/.claude/.credentials.json", '{"note": "the first worker\'s login"}')
    batch(*files, "--agent", "claude", "--detach")
    first = workers.start("one")
    wait_for(lambda: review.held)
    first.terminate()
    first.wait()
    review.release.set()
    workers.start("two")

    assert (batch(*files).status, len(model.asked("developer"))) == (0, 2)
    assert project.git("show", "sandbox/a:app.py") == "VALUE = 1"
    everything = remote.git("log", "--patch", "-m", "--text", "--all")
    assert "claude (" in everything
    assert not [secret for secret in (clis.KEY, "worker's login") if secret in everything]


def test_a_server_that_is_not_there_is_named(project, remote):
    ran = project.run("composer", "batch", *backlog(project, "a"), "--temporal", "127.0.0.1:9", "--remote", "origin")

    assert (ran.status, "No Temporal server answers at 127.0.0.1:9" in ran.err) == (64, True)
