"""What is sent to Claude: stop reasons, thinking, the cache and compaction."""

import json
import os
import typing

import anthropic.types
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.project import run, write
from support.tools import ask, put, read, results

from ralph.agents.builtin import conversation as c
from ralph.testing import CLEAN, Call, Fault, Reply, review
from ralph.testing.billing import PromptCache

TOO_LONG = Fault(400, "prompt is too long: 1000001 tokens > 1000000 maximum")


def unmarked(value):
    if isinstance(value, dict):
        return {key: unmarked(item) for key, item in value.items() if key != "cache_control"}
    return [unmarked(item) for item in value] if isinstance(value, list) else value


def parts(request):
    body = unmarked(request.body)
    return [body.get("tools"), body["system"], *(block for turn in body["messages"] for block in turn["content"])]


def extends(later, earlier):
    return parts(later)[: len(parts(earlier))] == parts(earlier)


def test_a_call_cut_off_by_max_tokens_is_never_run(project, script):
    model = script([Reply(calls=[put("half.txt", "x"), Call("declare_done")], stop_reason="max_tokens"), "Done."])
    assert ask(project).status == 0
    assert not (project.root / "half.txt").exists() and all(told.failed for told in results(model.requests[1]))


ENDINGS = {"end_turn": (0, 1), "stop_sequence": (0, 1), "tool_use": (0, 1), "max_tokens": (0, 2), "pause_turn": (0, 2)}
ENDINGS |= {"model_context_window_exceeded": (0, 2), "schema_enforcement_failed": (0, 2), "refusal": (6, 1)}


@pytest.mark.parametrize("reason", [*typing.get_args(anthropic.types.StopReason), "something_new"])
def test_every_stop_reason_has_a_meaning_and_an_unknown_one_is_not_success(project, script, reason):
    model = script([Reply("First.", stop_reason=reason), "Second."])
    assert (ask(project).status, len(model.requests)) == ((6, 1) if reason == "something_new" else ENDINGS[reason])


def test_done_does_not_count_beside_a_call_that_failed(project, script):
    model = script([[Call("declare_done"), read("missing")], Call("declare_failed", reason="It is missing.")])
    ran = ask(project)
    assert (ran.status, len(model.requests)) == (2, 2) and "It is missing." in ran.out


def test_calls_left_without_results_are_answered_so_that_the_cache_still_hits(project, script):
    model = script([[read("app.py"), run("true"), read("README.md")], "One.", "Two."])
    assert ask(project).status == 3
    assert (
        ask(project, "--resume", task="Something else").status == ask(project, "--resume", task="And more").status == 0
    )
    first, second, third = model.requests
    assert [told.failed for told in results(second)] == [False, True, True]
    assert extends(second, first) and extends(third, second) and model.usage[2]["cache_read_input_tokens"] > 0


def test_nothing_that_changes_is_in_the_prefix_of_the_loops_requests(project, script):
    model = script([read("app.py"), write(), write("VALUE = 2\n")], [review(must=["[app.py:1] Too low"]), CLEAN])
    assert project.ralph().status == 0
    for role in ("developer", "reviewer"):
        asked = model.asked(role)
        assert len(asked) > 1 and all(map(extends, asked[1:], asked))
    assert max(json.dumps(request.body).count("cache_control") for request in model.requests) <= 4


def test_thinking_goes_back_unchanged_and_only_to_the_model_that_wrote_it(project, script):
    model = script([Reply(calls=[read("app.py")], thinking="PONDER"), "One.", "Two.", "Three."])
    statuses = [ask(project).status, ask(project, "--resume").status, ask(project, "--resume", "-m", "opus").status]
    assert statuses == [0, 0, 0]
    assert ["PONDER" in json.dumps(request.body) for request in model.requests] == [False, True, True, False]


def test_thinking_is_dropped_once_what_came_before_it_has_changed(project, script):
    project.write({"big.txt": "a line\n" * 3000})
    model = script(
        [
            Reply(calls=[read("big.txt")], thinking="OLD"),
            TOO_LONG,
            Reply(calls=[read("app.py")], thinking="NEW"),
            "Done.",
        ]
    )
    assert ask(project).status == 0
    last = json.dumps(model.requests[-1].body)
    assert "OLD" not in last and "NEW" in last


def test_empty_text_and_lone_surrogates_are_never_sent(project, script):
    project.write({"latin.txt": b"caf\xe9\n", "empty.txt": ""})
    model = script([Reply(" \n", [read("latin.txt"), read("empty.txt")]), Reply(), "Done."])
    assert ask(project, task="Read caf\udce9").status == 6
    assert ask(project, "--resume").status == 0
    assert [told.text for told in results(model.requests[1])] == ["caf?", "(empty)"]
    assert "\\ud" not in json.dumps(model.requests[-1].body)


def test_an_overflow_is_recovered_from_once_and_a_429_is_not_one(project, script):
    project.write({"big.txt": "a line\n" * 3000})
    slow_down = Fault(429, "Too many tokens for your context window tier.", {"retry-after": "0"})
    model = script([read("big.txt"), slow_down, TOO_LONG, TOO_LONG, "Never."])
    assert ask(project).status == 6
    assert [c.DROPPED in request.text for request in model.requests] == [False, False, False, True]


def summarising(answers):
    answers = list(answers)
    return lambda request: "THE-SUMMARY" if request.system.startswith("Summarise") else answers.pop(0)


def test_old_output_is_dropped_before_a_summary_is_paid_for(project, script):
    project.write(
        {"big.txt": "a line\n" * 1000, ".ralph.toml": "context_window = 20000\n[compaction]\nkeep_recent_turns = 2\n"}
    )
    model = script(summarising([*[read("big.txt")] * 12, "Done."]))
    assert ask(project).status == 0
    first = next(request for request in model.requests if c.DROPPED in request.text)
    assert len(model.requests) == 13 and first.text.count("a line") == 2000


def test_a_summary_keeps_the_task_and_the_last_turns_and_the_history_stays(project, script):
    os.environ["RALPH_CONTEXT_WINDOW"] = "20000"
    model = script(
        summarising([*(Reply(f"Turn {n}. " + "word " * 1000, [read("app.py")] * 2) for n in range(14)), "Done."])
    )
    ran = ask(project, "--json", task="The exact task")
    assert ran.status == 0 and sum(request.system.startswith("Summarise") for request in model.requests) == 1
    after = next(request for request in model.requests if "THE-SUMMARY" in request.text)
    assert "The exact task" in after.text and after.text.count("Turn ") == 3
    assert project.run("ralph", "sessions", "show", ran.json["session"]).out.count("Turn ") == 14


def test_compaction_can_be_turned_off(project, script):
    project.write(
        {"big.txt": "a line\n" * 1000, ".ralph.toml": "context_window = 2000\n[compaction]\nenabled = false\n"}
    )
    model = script([*[read("big.txt")] * 5, "Done."])
    assert ask(project).status == 0 and model.requests[-1].text.count("a line") == 5000


@given(st.lists(st.tuples(st.sampled_from(["say", "turn", "trim", "rewind"]), st.integers(0, 30)), max_size=15))
def test_any_earlier_state_can_be_gone_back_to_and_is_read_back(tmp_path_factory, steps):
    path = tmp_path_factory.mktemp("conversation") / "c.jsonl"
    conversation, states = c.Conversation(path), [[]]
    for kind, number in steps:
        id, to = f"call{len(states)}", number % len(states)
        turn = [c.Reply("", (c.Call(id, "x", {}),), "done", "m"), c.Result(id, "output")]
        for entry in {"say": [c.Said(id)], "turn": turn, "trim": [c.Trimmed(number % 3)], "rewind": [c.Rewound(to)]}[
            kind
        ]:
            conversation.add(entry)
            states.append(list(conversation.messages))
        assert kind != "rewind" or states[-1] == states[to]
    assert c.Conversation(path).messages == states[-1]


def test_a_prefix_under_the_minimum_is_not_counted_as_cached(project, script):
    script([read("app.py"), "Done."], cache=PromptCache(minimum=100_000))
    usage = ask(project, "--json").json["usage"]
    assert (usage["cache_read"], usage["cache_write"]) == (0, 0) and usage["input"] > 1000
