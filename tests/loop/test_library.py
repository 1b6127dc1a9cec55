import asyncio
import subprocess
import sys

import pytest
from support.project import write

import ralph
from ralph.testing import CLEAN, review


def test_own_agent_gate_and_listener(project):
    class Developer:
        async def run(self, brief, stage):
            await stage.shell.run(ralph.Command.shell("echo more >> app.py", timeout=10))
            return ralph.Answer("Add a line")

    class Reviewer:
        async def run(self, brief, stage):
            return ralph.Answer(review(should=["[app.py:2] Why more?"]))

    class Lenient:
        async def decide(self, question):
            assert "+more" in question.diff()
            return ralph.Decision(ignore=tuple(finding.id for finding in question.findings))

    seen = []
    loop = ralph.Loop(
        "x", "Add", developer=Developer(), reviewers=[Reviewer()], gate=Lenient(), listeners=[seen.append]
    )
    result = loop.run()
    assert (result.clean, [finding.title for finding in result.ignored]) == (True, ["Why more?"])
    assert [event for event in seen if event.stored] == project.events()


def test_pause_and_decide_from_another_process(project, script):
    model = script([write(), write("VALUE = 2\n")], [review(["Wrong"], ["Slow"]), review(should=["Slow"])])
    paused = ralph.Loop("x", "Raise it", ralph.Settings(checks=["true"]), gate=ralph.Pause()).run()
    assert paused.outcome is ralph.Outcome.NEEDS_DECISION
    assert ralph.Loop("x", gate=ralph.Pause()).run().question == paused.question

    decision = ralph.Decision(ignore=(paused.question.findings[1].id,), note="Two, please")
    program = f"from ralph import *; raise SystemExit(Loop('x').run({decision!r}).exit_code)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
    assert len(model.requests) == 4 and "Two, please" in model.requests[2].last


def test_edits_during_a_pause_are_reviewed(project, script):
    model = script([write()], [review(["Wrong"]), CLEAN])
    question = ralph.Loop("x", "Raise it", gate=ralph.Pause()).run().question
    project.box().write({"app.py": "sneaked in\n"})
    assert ralph.Loop("x").run(ralph.Decision(ignore=(question.findings[0].id,))).clean
    assert "+sneaked in" in model.requests[-1].last


@pytest.mark.parametrize("name", ["x", "."])
@pytest.mark.parametrize("broken", [True, False])
def test_checks_from_before_a_pause_must_still_pass(project, script, name, broken):
    project.commit({".gitignore": "broken\n"})
    model = script([write(), "Nothing to do here"], [review(["Wrong"])])
    options = ralph.Settings(checks=["test ! -f broken"], max_iterations=2)
    paused = ralph.Loop(name, "Raise it", options, gate=ralph.Pause()).run()
    if broken:
        (paused.path / "broken").touch()
    result = ralph.Loop(name, settings=options).run(ralph.Decision(ignore=(paused.findings[0].id,)))
    expected = (1, "failed", 3) if broken else (0, "passed", 2)
    assert (result.exit_code, result.checks[0].status, len(model.requests)) == expected


def test_wrong_decision_changes_nothing(project, script):
    script([write()], [review(["Wrong"])])
    with pytest.raises(ralph.UsageError, match="not paused"):
        ralph.Loop("x", "Raise it").run(ralph.Decision())
    ralph.Loop("x", "Raise it", gate=ralph.Pause()).run()
    with pytest.raises(ralph.UsageError, match="nope"):
        ralph.Loop("x").run(ralph.Decision(ignore=("nope",)))
    assert ralph.Loop("x").run(ralph.Decision("stop")).outcome is ralph.Outcome.STOPPED


def test_finding_that_returns_more_severe_is_asked_about_again(project, script):
    class IgnoreSlow:
        async def decide(self, question):
            return ralph.Decision(ignore=tuple(f.id for f in question.findings if f.title == "Slow"))

    script([write(), write("VALUE = 2\n")], [review(["Wrong"], ["Slow"]), review(["Slow"])])
    result = ralph.Loop("x", "Raise it", ralph.Settings(max_iterations=2), gate=IgnoreSlow()).run()
    assert (result.exit_code, result.ignored, project.box().read("ignored-comments.txt")) == (1, (), "")


def test_loops_share_an_event_loop(project, script):
    script(lambda request: write(), lambda request: CLEAN)

    async def several():
        return await asyncio.gather(*(ralph.Loop(name, "Raise it").arun() for name in "abcd"))

    assert [result.clean for result in asyncio.run(several())] == [True] * 4


def test_every_public_name_imports_first():
    program = "import ralph; ralph.events.Ended, ralph.events.StepBegan; from ralph import *"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


def test_no_trace_is_sent_to_langsmith(project, script, monkeypatch):
    from langchain_core.tracers.context import _tracing_v2_is_enabled
    from langsmith.utils import get_env_var

    monkeypatch.setenv("LANGSMITH_TRACING", "true")
    get_env_var.cache_clear()
    tracing = []
    script([write()], [CLEAN])
    listener = lambda event: isinstance(event, ralph.events.PassStarted) and tracing.append(_tracing_v2_is_enabled())  # noqa: E731
    try:
        assert _tracing_v2_is_enabled()
        ralph.Loop("x", "Raise it", listeners=[listener]).run()
    finally:
        get_env_var.cache_clear()
    assert tracing == [False, False]


@pytest.mark.parametrize("arguments", [["--help"], ["list"], ["status", "x"], ["path", "x"], ["ralph", "--help"]])
def test_quick_commands_import_no_model_library(project, arguments):
    project.sandbox("create", "x")
    command = [sys.executable, "-X", "importtime", "-m", "ralph", "sandbox", *arguments]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "typer" in imported and not any(name in imported for name in ("langgraph", "anthropic", "jinja2"))
