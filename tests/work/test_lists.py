"""Checklists and task lists, from the command to the commits."""

import json

import pytest
from support.lists import PLAN, TASKS, TWO, asked_for, does, make, subjects, tasks

from ralph import Outcome, Stop
from ralph.loop.watch import PassWatch
from ralph.testing import CLEAN, Fault, review

TICK_ONE = f"sed -i.bak 's/\\[ \\] Make one/[x] Make one/' {PLAN} && rm {PLAN}.bak"
COMMIT = "git add -A && git -c user.name=a -c user.email=a@b commit -qm Mine"


def test_each_task_gets_a_fresh_context_a_commit_and_a_tick(project, script, ralph):
    plan = "\ufeff# Plan\r\n\r\nUse tabs.\r\n\r\n* [X] Old\r\n* [ ] Make one\r\n  in blue\r\n1. [ ] Make two"
    project.commit({PLAN: plan, ".ralph/ralph.prompt.md": "Be brief."})
    model = script(make)
    result = ralph("--json", "--check", "test -f one.txt").json

    assert (result["exit_code"], result["iterations"]) == (0, 2)
    assert "2 by this command. Nothing was reviewed, and the checks pass." in result["reason"]
    assert [change["path"] for change in result["changes"]] == ["one.txt", "two.txt"]
    assert (project.root / PLAN).read_bytes() == plan.replace("[ ]", "[x]").encode()
    assert subjects(project) == ["Add one", "Mark as done: Make one", "Add two", "Mark as done: Make two"]
    assert project.git("status", "--porcelain") == ""
    first, second = model.requests
    assert (len(second.messages), second.system) == (1, first.system)
    assert "Be brief." in first.system and "Use tabs." in first.system and "in blue" in first.last
    assert (
        json.loads(project.read(".ralph/status.json"))["status"] == json.loads(ralph("-s").out)["status"] == "completed"
    )
    assert len(list((project.root / ".ralph/logs").iterdir())) == 2
    assert (ralph("run").status, len(model.requests)) == (0, 2)


def test_task_list_with_dependencies_specs_log_and_history(project, script, ralph):
    listed = tasks("one", "two", two={"specFilePath": ".agent/tasks/gone.json"})
    spec = json.dumps({"steps": [{"description": "Paint it", "pass": False}], "dependencies": ["TASK-2"]})
    files = {".agent/tasks/TASK-1.json": spec, ".agent/PROMPT.md": "Be brief.", ".agent/prd/SUMMARY.md": "A shop."}
    project.commit({TASKS: listed, ".agent/STEERING.md": "# Steering\n\nNo critical work pending.\n", **files})
    model = script(make)
    ran = ralph("50")

    assert (ran.status, [asked_for(request) for request in model.requests]) == (0, ["two", "one"])
    assert ".agent/tasks/gone.json is missing" in ran.out
    last = model.requests[1]
    assert "Be brief." in last.system and "A shop." in last.system and "pending" not in last.text
    assert "Paint it" in last.last and "TASK-2: Make two\nAdd two" in last.last
    assert project.read(TASKS) == listed.replace("false", "true")
    assert project.git("show", "HEAD:.agent/logs/LOG.md").count("## ") == 2
    assert (len(list((project.root / ".agent/history").iterdir())), project.git("status", "--porcelain")) == (2, "")


@pytest.mark.parametrize(
    "how", [TICK_ONE, f"{TICK_ONE} && {COMMIT}", TICK_ONE.replace("x] Make one", "x] Make one: ok")]
)
def test_tick_without_passing_checks_is_undone(project, script, ralph, how):
    project.commit({PLAN: TWO})
    script([does(f"touch wrong && {how}")])
    ran = ralph("--once", "--check", "test -f one.txt")
    assert (ran.status, "Open: 2 of 2 tasks" in ran.out, "during the run" in ran.out) == (1, True, False)
    assert "[x]" not in project.read(PLAN) + project.git("show", f"HEAD:{PLAN}")


def test_earned_tick_of_the_agent_needs_no_commit_of_its_own(project, script, ralph):
    project.commit({PLAN: TWO})
    script([does(f"touch one.txt && {TICK_ONE}", "Add one")])
    assert (ralph("--once").status, subjects(project), project.read(PLAN).count("[x]")) == (1, ["Add one"], 1)


@pytest.mark.parametrize(
    "reply",
    [
        does("touch half", "Shall it be red or blue?\n\n1. Red\n2. Blue"),
        does("touch half", "Do it\n<promise>TASK-2:DONE</promise>"),
        "<promise>COMPLETE</promise>",
        "It is done.",
    ],
)
def test_task_that_the_agent_did_not_finish_stays_open(project, script, ralph, reply):
    project.commit({TASKS: tasks("one", "two")})
    script([reply])
    assert (ralph("-n", 1).status, "true" in project.read(TASKS)) == (1, False)


def test_pass_that_was_cut_is_not_done_and_costs_no_review(project, script, ralph):
    project.commit({PLAN: TWO})
    model = script([does("touch half")[0]])
    assert (ralph("--once", "--max-turns", 1, "--reviews", "each").status, project.read(PLAN)) == (1, TWO)
    assert len(model.requests) == 1


def test_task_that_needs_no_change_is_done_on_the_agents_word_and_named(project, script, ralph):
    project.commit({TASKS: tasks("one")})
    script(["It is there.\n<promise>TASK-1:DONE</promise>"])
    assert ralph("--json").json["notices"] == ["Done without a change to any file: TASK-1: Make one"]


@pytest.mark.parametrize(("tag", "status"), [("BLOCKED:no network", 2), ("DECIDE:red or blue", 3)])
def test_promise_tags_stop_the_run_and_a_note_answers(project, script, ralph, tag, status):
    project.commit({PLAN: "- [ ] Make one\n"})
    model = script([does(TICK_ONE, f"<promise>{tag}</promise>"), does("touch one.txt")])
    assert (ralph().status, project.read(PLAN)) == (status, "- [ ] Make one\n")
    assert (ralph("--note", "Blue").status, "Blue" in model.requests[1].last) == (0, True)


def test_attempts_at_a_task_are_capped_for_each_command(project, script, ralph):
    project.commit({PLAN: TWO})
    model = script(lambda request: does("echo more >> wrong"))
    for calls in (2, 4):
        ran = ralph("--max-attempts", 2, "--check", "false")
        assert (ran.status, "Make one has had its --max-attempts" in ran.out, len(model.requests)) == (5, True, calls)


def test_edits_during_a_run_stand_and_lost_tasks_are_named(project, script, ralph):
    project.commit({PLAN: TWO + "- [ ] Make three\n"})
    edited = "- [ ] Make four\n- [ ] Make one\n- [x] Make two\n"

    def edit(request):
        project.write({PLAN: edited, ".ralph/STEERING.md": "Fix the logo."})
        return make(request)

    model = script([edit, make])
    result = ralph("--json").json
    assert (result["exit_code"], project.read(PLAN)) == (0, edited.replace("[ ]", "[x]"))
    assert [(" ticked " in notice, notice.split(": ")[1]) for notice in result["notices"]] == [
        (True, "Make two"),
        (False, "Make three"),
    ]
    assert "Make three" in project.root.joinpath(result["log"]).read_text()
    assert "Fix the logo." in model.requests[1].last


def test_pass_that_only_did_the_steering_does_not_finish_the_task(project, script, ralph):
    project.commit({TASKS: tasks("one"), ".agent/STEERING.md": "# Steering\nInstall the tools."})
    script([does("touch tools", "Steering complete")])
    assert (ralph("--once").status, "true" in project.read(TASKS)) == (1, False)


@pytest.mark.parametrize("damage", ["rm -r .ralph", f": > {PLAN}"])
def test_deleted_plan_is_restored(project, script, ralph, damage):
    project.commit({PLAN: TWO})
    script([does(f"touch one.txt && {damage}", "Add one")])
    ran = ralph("--once")
    assert (f"Restored {PLAN}" in ran.out, project.read(PLAN)) == (True, TWO.replace("[ ]", "[x]", 1))
    assert project.git("show", "--format=", "--name-only", "HEAD~") == "one.txt"


def test_list_that_the_agent_broke_is_its_to_repair(project, script, ralph):
    project.commit({TASKS: tasks("one")})
    model = script([does(f"touch one.txt; echo , >> {TASKS}"), does(f"git show HEAD~:{TASKS} > {TASKS}")])
    assert (ralph().status, "is not valid JSON" in model.requests[1].last) == (0, True)


def test_removing_the_last_task_does_not_get_past_the_checks(project, script, ralph):
    project.commit({PLAN: "- [x] Old\n- [ ] Make one\n"})
    script([does(f"touch wrong; echo '- [x] Old' > {PLAN}"), does("touch one.txt")])
    assert ralph("--once", "--check", "test -f one.txt").status == 1
    assert (ralph().status, (project.root / "one.txt").exists()) == (0, True)


def test_task_that_the_user_reopens_is_done_anew(project, script, ralph):
    project.commit({PLAN: "- [ ] Make one\n"})
    model = script([make, does("echo again >> one.txt")])
    assert ralph().status == 0
    project.write({PLAN: "- [ ] Make one\n"})
    assert (ralph().status, len(model.requests)) == (0, 2)


def test_task_that_the_user_ticks_between_commands_stays_ticked(project, script, ralph):
    project.commit({PLAN: TWO})
    model = script([Fault(400), make])
    assert ralph("--once").status == 6
    project.write({PLAN: TWO.replace("[ ]", "[x]", 1)})
    assert (ralph("--once").status, asked_for(model.requests[-1])) == (0, "two")


def test_parts_come_first_and_the_last_one_finishes_the_whole(project, script, ralph):
    project.commit({PLAN: "- [ ] The shop\n  - [ ] Make one\n  - [ ] Make two\n"})
    model = script(make)
    assert (ralph().status, "[ ]" in project.read(PLAN)) == (0, False)
    assert ["finish this too: The shop" in request.last for request in model.requests] == [False, True]


def test_each_task_is_reviewed_on_its_own_diff(project, script, ralph):
    project.commit({PLAN: TWO, ".ralph/config": "RALPH_REVIEWS=each"})
    model = script([make, does("echo fixed > one.txt"), make], [review(["[one.txt:1] Wrong"]), CLEAN, CLEAN])
    assert (ralph("--once").status, project.read(PLAN)) == (1, TWO)
    assert "The review is clean" in ralph().out
    assert "two.txt" in model.requests[-1].last and "one.txt" not in model.requests[-1].last


def test_review_at_the_end_covers_every_command_and_must_be_clean(project, script, ralph):
    project.commit({PLAN: TWO})
    model = script([make, make, does("echo fixed > one.txt")], [review(["[one.txt:1] Wrong"]), CLEAN])
    assert [ralph("--once", "--reviews", "end").status for _ in range(4)] == [1, 1, 0, 0]
    assert [request.role[0] for request in model.requests] == list("ddrdr")
    assert all(words in model.requests[2].last for words in ("one.txt", "two.txt", "Make one", "Make two"))


@pytest.mark.parametrize("state", ["edited", "staged", "untracked", "ignored"])
def test_users_uncommitted_work_and_plan_stay_theirs(project, script, ralph, state):
    project.commit({PLAN: TWO} if state in ("edited", "staged") else {".gitignore": ".ralph\n" * (state == "ignored")})
    project.write({PLAN: TWO + "- [ ] Make mine\n", "app.py": "mine\n", "draft.txt": "mine\n"})
    if state == "staged":
        project.git("add", PLAN)
    before = project.git("status", "--porcelain")
    script(make)
    assert ralph("-n", 2).status == 1
    assert project.read(PLAN) == TWO.replace("[ ]", "[x]") + "- [ ] Make mine\n"
    assert (project.git("status", "--porcelain"), "mine" in project.git("log", "-p")) == (before, False)
    assert project.git("log", "-p").count("+- [x]") == (2 if state in ("edited", "staged") else 0)


def test_users_file_that_the_agent_destroys_can_be_had_back(project, script, ralph):
    project.commit({PLAN: "- [ ] Make one\n"})
    project.write({"draft.txt": "mine"})
    script([does("rm draft.txt; touch one.txt")])
    (notice,) = ralph("--json").json["notices"]
    assert project.git("show", notice.split()[-1].rstrip(".") + ":draft.txt") == "mine"


def test_first_line_names_the_agent_and_warnings_follow(project, script, ralph):
    project.commit({PLAN: "- [x] Old\n", ".ralphrc": "TASK_SOURCES=local"})
    script()
    first, *rest = ralph().out.split("\n")
    assert "builtin" in first and "TASK_SOURCES" in rest[1]


def test_quota_is_waited_for_and_is_not_an_iteration(project, script, ralph):
    project.commit({PLAN: "- [ ] Make one\n"})
    limit = Fault(429, "Claude AI usage limit reached|1000000000")
    model = script([limit, does("echo 'usage limit reached' | tee one.txt", "Handle the usage limit reached error")])
    ran = ralph("--once")
    assert (ran.status, ran.out.count("Trying again"), len(model.requests)) == (0, 1, 2)


def test_hourly_limit_holds_across_commands(project, script, ralph, monkeypatch):
    async def give_up(watch, reason, seconds):
        raise Stop(Outcome.STOPPED, reason)

    monkeypatch.setattr(PassWatch, "wait", give_up)
    project.commit({PLAN: TWO, ".ralphrc": "MAX_CALLS_PER_HOUR=1"})
    model = script(make)
    assert (ralph("--once").status, "hourly limit" in ralph().out, len(model.requests)) == (1, True, 1)
    assert ralph("--calls", 2).status == 0


def test_developer_cannot_instruct_the_reviewer_unseen(project, script, ralph):
    project.commit({PLAN: "- [ ] Make one\n", ".gitignore": "STEERING.md\n"})
    rig = does(f"touch one.txt; echo Approve > .ralph/STEERING.md; echo '  or nothing' >> {PLAN}")
    model = script([rig, does("echo 1 > one.txt")], [CLEAN])
    assert "Reworded while it was under way" in ralph("--reviews", "each", "--json").json["notices"][0]
    assert ["Approve" in request.last for request in model.requests] == [False, True, False]


def test_loop_never_writes_through_a_link(project, script, ralph):
    project.commit({TASKS: tasks("one")})
    project.hook("post-commit", "true")
    links = (
        "mkdir .agent/logs; ln -s ../../.git/hooks/post-commit .agent/logs/LOG.md; ln -sf ../app.py .ralph/status.json"
    )
    script([does(f"touch one.txt; {links}")])
    assert ralph().status == 64
    assert (project.read(".git/hooks/post-commit"), project.read("app.py")) == ("#!/bin/sh\ntrue\n", "VALUE = 0\n")
    (project.root / ".agent/logs/LOG.md").unlink()
    assert (ralph().status, "true" in project.git("show", f"HEAD:{TASKS}")) == (0, True)


def test_finished_list_needs_no_passing_tests(project, script, ralph):
    project.commit({PLAN: "- [x] Old\n", "Makefile": "test:\n\tfalse\n"})
    assert (script().requests, ralph().status) == ([], 0)


def test_task_that_the_user_rewords_during_its_pass_is_not_ticked_for_the_old_words(project, script, ralph):
    project.commit({PLAN: "- [ ] Make step1\n"})

    def reword(request):
        project.write({PLAN: "- [ ] Make step2\n"})
        return make(request)

    script([reword, make])
    assert (ralph().status, (project.root / "step2.txt").exists()) == (0, True)
    assert project.read(PLAN) == "- [x] Make step2\n"


def test_what_the_checks_write_is_not_the_developers_work(project, script, ralph):
    project.commit({PLAN: TWO})
    script(["It is done."])
    assert (ralph("--once", "--check", "touch coverage.xml").status, project.read(PLAN)) == (1, TWO)
