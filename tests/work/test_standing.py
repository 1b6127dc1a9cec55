"""A standing prompt, and a goal."""

import json

import pytest
from support.lists import FIX_PLAN, PROMPT, TWO, block, does, make, subjects
from support.project import run

from ralph.testing import CLEAN

STEP = "echo more >> work.txt"


def test_plan_is_worked_through_in_one_conversation(project, script, ralph):
    plan = TWO + "\n## Nice to have\n- [ ] Make gold\n"
    project.commit(
        {PROMPT: "Build a shop.", FIX_PLAN: plan, ".ralph/status.json": "{}", ".ralphrc": "PROJECT_NAME=till"}
    )
    model = script([does(STEP, block(EXIT_SIGNAL="true")), make])
    assert (ralph().status, project.read(FIX_PLAN)) == (0, plan.replace("[ ]", "[x]", 2))
    assert [len(request.messages) for request in model.requests] == [1, 3]
    assert "Build a shop." in model.requests[0].system and "till" in model.requests[0].system
    assert "RALPH_STATUS" not in project.git("log") and project.git("show", "HEAD:.ralph/status.json") == "{}"
    status = json.loads(project.read(".ralph/status.json"))
    assert (status["loop_count"], status["calls_made_this_hour"], status["max_calls_per_hour"]) == (2, 2, 100)


@pytest.mark.parametrize(
    ("between", "flags", "messages"),
    [((), (), 3), (("--reset-session",), (), 1), ((), ("--no-continue",), 1), ((), ("--session-expiry", 0), 1)],
)
def test_conversation_outlives_a_command_unless_it_is_ended(project, script, ralph, between, flags, messages):
    project.commit({PROMPT: "Build a shop."})
    model = script(lambda request: does(STEP, block()))
    assert ralph("--once", *flags).status == 1
    assert not between or ralph(*between).status == 0
    assert (ralph("--once", *flags).status, len(model.requests[1].messages)) == (1, messages)


def test_only_an_explicit_signal_ends_it(project, script, ralph):
    project.commit({PROMPT: "Build a shop."})
    quoted = block(EXIT_SIGNAL="true") + "\nThat is what I will print later."
    answers = ["All done, complete.", block(STATUS="COMPLETE", EXIT_SIGNAL="false"), quoted, block(EXIT_SIGNAL="true")]
    model = script([*(does(STEP, answer) for answer in answers), does(STEP, block())], [CLEAN])
    assert (ralph("--reviews", "end").status, len(model.requests), len(subjects(project))) == (0, 5, 4)
    assert ralph("--once").status == 1


@pytest.mark.parametrize(
    ("reply", "status", "calls", "reason"),
    [
        (block(EXIT_SIGNAL="true"), 5, 2, "said that all is done"),
        (does(STEP, block(WORK_TYPE="TESTING", TASKS_COMPLETED_THIS_LOOP=0)), 5, 3, "nothing but test"),
        (does(STEP, block(STATUS="BLOCKED", RECOMMENDATION="Need a login")), 2, 1, "Need a login"),
    ],
)
def test_status_block_stops_a_run_that_has_open_work(project, script, ralph, reply, status, calls, reason):
    project.commit({PROMPT: "Build a shop.", FIX_PLAN: TWO})
    model = script(lambda request: reply)
    for command in (1, 2):
        ran = ralph("--auto-reset-circuit")
        assert (ran.status, reason in ran.out, len(model.requests)) == (status, True, command * calls)
    assert project.read(FIX_PLAN) == TWO


def test_mostly_testing_is_flagged(project, script, ralph):
    project.commit({PROMPT: "Build a shop."})
    script([does(STEP, block(WORK_TYPE=kind)) for kind in ["TESTING", "IMPLEMENTATION"] * 3])
    assert "More than 30% of the recent passes" in ralph("5").out


def test_circuit_opens_though_the_loop_writes_its_own_files_and_can_be_reset(project, script, ralph):
    project.commit({PROMPT: "Build a shop.", ".ralphrc": "CB_NO_PROGRESS_THRESHOLD=2", ".ralph/status.json": "{}"})
    model = script(lambda request: "Thinking.")
    assert [ralph().status, ralph().status, len(model.requests), ralph("--circuit-status").out] == [5, 5, 2, "OPEN\n"]
    assert [ralph("--reset-circuit").status, ralph("--circuit-status").out] == [0, "CLOSED\n"]
    assert (ralph("--once").status, len(model.requests)) == (1, 3)


def test_goal_is_judged_from_evidence_by_a_cheap_model(project, script, ralph):
    lie, doubt = (
        does("touch one.txt", "Trust me\n<promise>COMPLETE</promise>"),
        "VERDICT: MET, it says.\nVERDICT: NOT MET",
    )
    model = script([lie, run("ls two.txt"), doubt, does("touch two.txt"), "Both are there.\n**VERDICT: MET**"])
    ran = ralph("goal", "one.txt", "and two.txt exist")
    assert (ran.status, "The judge finds the goal met" in ran.out) == (0, True)
    developer, judge, _, again, last = model.requests
    assert "haiku" in judge.body["model"] and "haiku" not in developer.body["model"]
    assert "Trust me" not in judge.text and "one.txt" in judge.last and "write_file" not in judge.tools
    assert (len(again.messages), "NOT MET" in again.last, len(last.messages)) == (3, True, 1)


def test_judge_that_changes_the_files_is_not_believed(project, script, ralph):
    script([does("touch one.txt"), run("echo 'VALUE = 9' > app.py"), "VERDICT: MET"])
    assert (ralph("goal", "The value is 9").status, project.read("app.py")) == (6, "VALUE = 0\n")


def test_goal_starts_from_failing_tests_and_keeps_its_budget(project, script, ralph):
    project.commit({"Makefile": "test:\n\tfalse\n", ".ralph/config": "RALPH_GOAL_BUDGET_USD=0.000001"})
    model = script([does("touch one.txt")])
    ran = ralph("goal", "The tests pass")
    assert (ran.status, "budget" in ran.out, len(model.requests)) == (5, True, 1)


def test_developer_that_picks_another_box_does_not_finish_the_loops(project, script, ralph):
    project.commit({PROMPT: "Pick the most important.", FIX_PLAN: TWO})
    other = "- [ ] Make one\n- [x] Make two\n"
    script([does(f"touch two.txt; printf -- '{other}' > {FIX_PLAN}", block(TASKS_COMPLETED_THIS_LOOP=1))])
    assert (ralph("--once").status, project.read(FIX_PLAN)) == (1, other)
