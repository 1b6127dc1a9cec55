"""The event parsers, on streams recorded from the real CLIs.

To record them again: pytest -m slow tests/external/test_streams.py --snapshot-update
"""

import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.clis import NAMES, shell

from ralph import Settings, events
from ralph.agents.external.adapter import Adapter, Job
from ralph.agents.external.clis import CLIS
from ralph.agents.external.home import Home
from ralph.agents.external.report import Failure, Report
from ralph.agents.seam import Answer, Brief
from ralph.secrets import Secrets
from ralph.testing import Fault, Reply

STREAMS = Path(__file__).with_name("streams")
ANSWER = "Café ☕\n\n<promise>BLOCKED:recorded</promise>"
SCENES = {
    "pass": lambda cli: [Reply("Let me look.", [shell(cli, "echo one")]), shell(cli, "echo two; exit 3"), ANSWER],
    "refused": lambda cli: lambda request: Fault(401, "invalid x-api-key"),
}
each_cli = pytest.mark.parametrize("cli", NAMES)


def recorded(cli, scene):
    return (STREAMS / f"{cli}-{scene}.jsonl").read_text().splitlines()


def replay(cli, lines, status=0, kind=events.ToolCalled):
    brief, seen = Brief("1", "developer", "", "", "c"), []
    home = Home(Path.home() / "none", CLIS[cli].layout, Path.home() / "none")
    report = Report(brief, seen.append, Secrets())
    adapter = CLIS[cli](Job(brief, Settings(), None, Path.home(), home), report)
    try:
        for line in lines:
            adapter.hear(line)
    except Failure as failure:
        report.fail(failure)
    adapter.ended(status)
    report.close(cli)
    return report, [event for event in seen if isinstance(event, kind)]


@pytest.mark.slow
@each_cli
@pytest.mark.parametrize("scene", SCENES)
def test_record(project, real, monkeypatch, request, tmp_path_factory, cli, scene):
    if not request.config.getoption("--snapshot-update"):
        pytest.skip("records only with --snapshot-update")
    lines, hear = [], Adapter.hear
    monkeypatch.setattr(Adapter, "hear", lambda self, line: (lines.append(line + "\n"), hear(self, line)))
    real(cli, SCENES[scene](cli))
    assert project.ralph("--agent", cli).status == {"pass": 2, "refused": 6}[scene]
    (STREAMS / f"{cli}-{scene}.jsonl").write_text("".join(lines).replace(str(tmp_path_factory.getbasetemp()), ""))


@each_cli
def test_answer_is_what_was_said_after_the_last_tool(cli):
    report, calls = replay(cli, recorded(cli, "pass"))

    assert report.answer == Answer(ANSWER) and not report.strays
    assert report.session or cli == "copilot"
    assert ["echo one" in calls[0].input["command"], "exit 3" in calls[1].input["command"]] == [True, True]
    # gemini calls a command that ran a success, whatever its status.
    assert [call.status for call in calls] == ["ok", "ok" if cli == "gemini" else "error"]


@pytest.mark.parametrize("asked_as", ["{}", "us.anthropic.{}[1m]"])
def test_claudes_own_total_is_counted_once_under_any_name(asked_as):
    *lines, last = recorded("claude", "pass")
    result = json.loads(last)
    used = result["model_usage_since_last_result"]
    result["model_usage_since_last_result"] = {asked_as.format(model): tokens for model, tokens in used.items()}
    _, calls = replay("claude", [*lines, json.dumps(result)], kind=events.ModelCalled)

    total = sum((call.usage for call in calls), events.Usage())
    assert (total.cost, total.output) == (pytest.approx(result["total_cost_usd"]), result["usage"]["output_tokens"])
    assert sum(call.calls for call in calls) == 3


@each_cli
def test_refusal_is_no_answer(cli):
    report, _ = replay(cli, recorded(cli, "refused"), 401 % 256)
    assert (report.answer, report.failure.status, report.replied) == (None, 401, False)


@each_cli
def test_stream_that_ends_early_has_no_answer(cli):
    lines = recorded(cli, "pass")
    for length in range(len(lines)):
        assert replay(cli, [*lines[:length], lines[length][:-1]])[0].answer is None


@each_cli
def test_warnings_and_unknown_events_change_nothing(cli):
    noise = ["Update available!", "", "[1]", '{"type": "new_kind"}', "{}"]
    lines = [line for real in recorded(cli, "pass") for line in (*noise, real)]
    assert replay(cli, lines)[0].answer == Answer(ANSWER)


@settings(max_examples=100)
@given(st.sampled_from(NAMES), st.data())
def test_reshaped_event_is_never_a_crash(cli, data):
    stream = [json.loads(line) for line in recorded(cli, "pass")]
    node = data.draw(st.sampled_from(stream))
    while isinstance(inner := node[key := data.draw(st.sampled_from(sorted(node)))], dict) and inner:
        node = inner
    node[key] = data.draw(st.sampled_from([None, "text", 7, [], {}]))
    report, _ = replay(cli, map(json.dumps, stream))
    assert report.answer is None or isinstance(report.answer.text, str)


def test_cursor_by_its_documented_events():
    call = {"shellToolCall": {"args": {"command": "ls"}, "result": {"rejected": {}}}, "toolCallId": "1"}
    stream = [
        {"type": "system", "subtype": "init", "session_id": "chat"},
        {"type": "assistant", "message": {"content": [{"type": "text", "text": "Let me look."}]}},
        *(
            {"type": "tool_call", "subtype": step, "call_id": "1", "tool_call": call}
            for step in ("started", "completed")
        ),
        {"type": "assistant", "message": {"content": [{"type": "text", "text": "Done."}]}},
        {"type": "result", "subtype": "success", "is_error": False, "result": "Let me look.Done."},
    ]
    report, calls = replay("cursor", map(json.dumps, stream))

    assert (report.session, report.answer) == ("chat", Answer("Done."))
    assert [(call.tool, call.status) for call in calls] == [("shell", "denied")]
