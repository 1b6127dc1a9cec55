"""Compositions and detached runs as real processes: killed, stopped, followed and steered from a terminal."""

import json
import os
import signal
import subprocess
import threading

import pexpect
import pytest
from support.github import fake_github, host_on_github, needs
from support.processes import running_in
from support.project import run, write
from support.roles import REQUIREMENTS, SPEC, add_remote, cast

from ralph.testing import CLEAN, Call, Reply, review

pytestmark = pytest.mark.slow
BUG = "[app.py:1] The value is too low"
READ = Call("read_file", path="README.md")
REQUEST = ("--name", "x", "--context", "Raise the value")


def command(project, *words, **more):
    return subprocess.run(words, cwd=project.root, capture_output=True, text=True, timeout=120, **more)


@pytest.fixture(autouse=True)
def nothing_is_left_running(project):
    yield
    left = [process for process in running_in(project.root.parent) if process.pid != os.getpid()]
    for process in left:
        process.kill()


@needs("gh")
def test_full_survives_a_kill_in_every_step_and_pays_only_for_the_call_in_flight(project, script, tmp_path):
    current = []

    def kill(request=None):
        current[-1].kill()
        current[-1].wait()
        return "Nobody hears this."

    answers = {"analyst": REQUIREMENTS, "architect": SPEC, "developer": write(), "reviewer": CLEAN}
    model = cast(script, **{role: [READ, kill, answer] for role, answer in answers.items()})
    remote = add_remote(project)
    host_on_github(project, remote)
    with fake_github() as github:
        github.on_create = kill
        for words in [("compose", "full", *REQUEST, "--pr", "--headless"), *[("resume",)] * 4]:
            current.append(subprocess.Popen(["composer", *words], cwd=project.root, stdout=subprocess.DEVNULL))
            assert current[-1].wait(120) == -signal.SIGKILL
            assert project.run("composer", "sessions", "--json").json[0]["state"] == "interrupted"
        result = json.loads(command(project, "composer", "compose", "full", *REQUEST, "--pr", "--json").stdout)

    assert (result["outcome"], [result["pull_request"]]) == ("clean", [pull["url"] for pull in github.pulls])
    assert model.roles() == [role for role in answers for _ in range(3)]
    assert all(model.of(role)[2].messages == model.of(role)[1].messages for role in answers)
    assert remote.git("show", "sandbox/x:app.py") == "VALUE = 1"


def test_document_written_as_a_file_survives_a_kill(project, script):
    def kill(request):
        child.kill()
        return "Nobody hears this."

    cast(script, analyst=[run("echo Written > requirements.md"), kill, "See the file."])
    child = subprocess.Popen(["composer", "compose", "full", *REQUEST], cwd=project.root, stdout=subprocess.DEVNULL)
    assert (child.wait(120), project.run("composer", "resume").status) == (-signal.SIGKILL, 0)

    assert project.box().read("requirements.md") == "Written\n"
    assert project.git("diff", "--name-only", "main", "sandbox/x") == "app.py"


def test_detached_run_is_followed_stopped_and_carried_on(project, script):
    asked = threading.Event()
    model = cast(script, developer=[lambda request: asked.set() or Reply("Late", delay=100), write()])
    project.write({"typer.py": "raise SystemExit('imported from the project')\n"})
    began = command(project, "sandbox", "ralph", "x", "--context-file", "-", "--detach", input="Raise the value")
    assert (began.returncode, "sandbox log -f x" in began.stdout, asked.wait(90)) == (0, True, True)
    assert project.sandbox("status", "x", "--json").json["state"] == "running"
    assert "still running" in project.sandbox("log", "x").out

    assert project.sandbox("stop", "x", "--json").json["stopped"]
    assert project.sandbox("status", "x", "--json").json["state"] == "interrupted"
    assert project.sandbox("stop", "x").out == "It is not running.\n"

    assert json.loads(command(project, "ralph", "sandbox", "ralph", "x", "--detach", "--json").stdout)["detached"]
    followed = project.sandbox("log", "x", "-f")
    assert (followed.status, "Next: sandbox merge x" in followed.out) == (0, True)
    assert "Raise the value" in model.requests[0].text


@pytest.mark.parametrize(
    ("words", "status"),
    [
        (("composer", "compose", "headless", *REQUEST, "-n", "1"), 1),
        (("sandbox", "start", "x", "--role", "analyst", "--context", "Go", "--headless"), 0),
    ],
    ids=["compose", "start"],
)
def test_headless_goes_to_the_background(project, script, words, status):
    cast(script, reviewer=[review([BUG])])
    assert "in the background" in command(project, *words).stdout
    assert project.sandbox("log", "x", "-f").status == status


def test_run_in_the_checkout_detaches_too(project, script):
    asked = threading.Event()
    cast(script, developer=[lambda request: asked.set() or Reply("Late", delay=100)])
    project.commit({".ralph/plan.md": "- [ ] Raise the value\n"})
    assert command(project, "ralph", "run", "--detach").stderr == "" and asked.wait(90)

    assert project.sandbox("stop", "--json").json["stopped"]
    followed = project.sandbox("log", "-f")
    assert (followed.status, "Raise the value" in followed.out) == (130, True)


def test_detached_run_that_cannot_begin_says_why(project, script):
    cast(script)
    ran = command(project, "sandbox", "ralph", "x", "--context", "Go", "--base", "nope", "--detach", "--json")
    assert (ran.returncode, json.loads(ran.stdout)["outcome"]) == (64, "usage")
    assert ran.stderr.startswith("sandbox: There is no branch or commit nope")


def converse(project, words, *exchanges):
    child = pexpect.spawn("composer", list(words), cwd=project.root, encoding="utf-8", timeout=90, dimensions=(50, 200))
    for expected, *keys in exchanges:
        child.expect_exact(expected)
        for typed in keys:
            # The prompt has the terminal once it asks for bracketed paste.
            child.expect_exact("\x1b[?2004h")
            child.send(typed)
            child.expect_exact("\x1b[?2004l")
    child.expect(pexpect.EOF)
    return child.wait()


def test_interview_and_every_move_between_steps(project, script):
    model = cast(script, analyst=["<promise>DECIDE:1. How [b]high?\n2. Why?</promise>", REQUIREMENTS])
    remote = add_remote(project)
    paused = converse(project, ["compose", "full", *REQUEST], ("How [b]high?", "q\r"), ("composer resume x",))
    assert (paused, len(model.requests)) == (4, 1)

    paused = converse(
        project,
        ["resume"],
        ("2. Why?", "One.\r", "Because.\r", "\r"),
        ("Up next", "?\r"),
        ("analyst          done", "what\r"),
        ("not one of the choices", "p\r"),
        ("Up next", "p\r"),
        ("first step", "n\r"),
        ("Up next", "s\r"),
        ("Skipped", "q\r"),
    )
    assert (paused, model.roles()) == (4, ["analyst"] * 3)
    assert "One.\nBecause." in model.requests[1].last and "The user is here" in model.requests[0].text
    assert REQUIREMENTS in model.requests[2].text

    assert converse(project, ["resume", "x"], ("Up next", "\r"), ("All of it: ", "n\r")) == 0
    assert remote.git("branch", "--list", "sandbox/x") == ""
    assert converse(project, ["resume", "x"], ("All of it: ", "y\r"), ("Pushed sandbox/x to origin",)) == 0
    assert remote.git("show", "sandbox/x:app.py") == "VALUE = 1"


def test_manual_goes_back_to_the_developer_with_the_findings(project, script):
    model = cast(script, developer=[write("VALUE = -1\n"), write()], reviewer=[review([BUG]), CLEAN])
    moves = [("Up next", f"{key}\r") for key in "snn"] + [("too low", "p\r")] + [("Up next", "n\r")] * 3

    assert converse(project, ["compose", "manual", *REQUEST], *moves) == 0
    assert model.roles() == ["analyst", "developer", "reviewer", "developer", "reviewer"]
    assert "The value is too low" in model.of("developer")[1].text
    assert project.sandbox("merge", "x").status == 0


def test_unclean_work_needs_a_yes_even_with_pr_and_ctrl_c_loses_nothing(project, script):
    cast(script, reviewer=[review([BUG])])
    remote = add_remote(project)
    words = ["compose", "ralph-only", *REQUEST, "--pr", "-n", "1"]
    assert converse(project, words, ("Up next", "\x03"), ("composer resume x",)) == 130

    assert converse(project, words, ("Up next", "s\r"), ("Up next", "n\r"), ("NOT clean", "y\r")) == 1
    assert remote.git("show", "sandbox/x:app.py") == "VALUE = 1"
