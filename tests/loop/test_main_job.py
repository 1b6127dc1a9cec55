import json

import pytest
from support.project import run, write

from ralph import events
from ralph.testing import CLEAN, Call, review

BUG = "[app.py:1] The value is too low"
LOOP_FILES = [
    "feature-request.md",
    "comments.md",
    "ralph-log.md",
    "ignored-comments.txt",
    "audit-raw.jsonl",
    "audit-log.md",
]


def three_rounds(script):
    return script([write("VALUE = -1\n"), write("VALUE = 1\n"), write("VALUE = 2\n")], [review([BUG]), CLEAN])


def test_failing_check_then_must_fix_then_clean(project, script):
    model = three_rounds(script)
    ran = project.ralph("--check", "! grep -- - app.py", "--json")

    assert (ran.status, ran.json["outcome"], ran.json["iterations"]) == (0, "clean", 3)
    assert [request.role[0] for request in model.requests] == list("ddrdr")
    assert "VALUE = -1\n[exit status 1]" in model.requests[1].last
    assert "The value is too low" in model.requests[3].last
    assert project.git("rev-list", "--count", "main..sandbox/x") == "3"
    assert project.git("ls-tree", "--name-only", "sandbox/x").split() == ["README.md", "app.py"]
    assert project.git("show", "sandbox/x:app.py") == "VALUE = 2"
    assert project.git("status", "--porcelain") == project.box().git("status", "--porcelain") == ""
    assert ran.json["usage"]["output"] == sum(usage["output_tokens"] for usage in model.usage)
    assert ran.json["usage"]["cost"] > 0


def test_loop_files_tell_the_story(project, script):
    three_rounds(script)
    project.ralph("--check", "! grep -- - app.py")

    box = project.box()
    assert all((box.root / name).exists() for name in LOOP_FILES)
    assert box.read("comments.md") == CLEAN
    log = box.read("ralph-log.md")
    assert [log.count(part) for part in ("## Iteration", "### Review", "The value is too low", "- failed")] == [
        3,
        2,
        1,
        1,
    ]
    first = json.loads(box.read("audit-raw.jsonl").splitlines()[0])
    assert {"ts", "tool", "input", "decision", "severity", "reason"} <= first.keys()
    assert "- edits: 3" in box.read("audit-log.md")


def test_unchanged_clean_sandbox_calls_no_model(project, script):
    model = script([write()], [CLEAN])
    project.ralph("--check", "true")
    assert project.sandbox("ralph", "x").status == project.sandbox("ralph", "x", "--review").status == 0
    assert len(model.requests) == 2


def test_running_again_continues_from_open_findings(project, script):
    model = script([write(), write("VALUE = 2\n")], [review([BUG]), CLEAN])
    first = project.ralph("-n", 1, "--check", "test -f app.py")
    assert first.status == 1
    assert "Next: sandbox ralph x -n 1 --check 'test -f app.py'" in first.out

    again = project.sandbox("ralph", "x", "-n", 1, "--json")
    assert (again.status, again.json["checks"][0]["command"]) == (0, "test -f app.py")
    assert "The value is too low" in model.requests[2].last


def test_later_rounds_send_only_what_changed_with_manual_edits(project, script):
    model = script([write(), write("VALUE = 2\n")], [review([BUG]), CLEAN])
    project.ralph("-n", 1)
    project.box().write({"notes.txt": "by hand\n"})
    project.sandbox("ralph", "x")

    for role in ("developer", "reviewer"):
        first, second = model.asked(role)
        assert second.text.startswith(first.text)
        assert "+by hand" in second.last
        assert "Raise the value" not in second.last
    assert "-VALUE = 0" not in model.asked("reviewer")[1].last


def test_conversations_restart_when_a_finding_survives_two_fixes(project, script):
    model = script([write(f"VALUE = {n}\n") for n in range(1, 5)], [review([BUG])] * 3 + [CLEAN])
    assert project.ralph().status == 0
    assert [len(request.messages) for request in model.asked("developer")] == [1, 3, 5, 1]
    assert [len(request.messages) for request in model.asked("reviewer")] == [1, 3, 5, 1]
    assert all(text in model.requests[-2].last for text in ("Raise the value", "+VALUE = 3", "The value is too low"))


def test_conversations_restart_when_they_grow_large(project, script):
    project.write({".ralph.toml": "warm_tokens = 10"})
    model = script([write(), write("VALUE = 2\n")], [review([BUG]), CLEAN])
    project.ralph()
    assert [len(request.messages) for request in model.requests] == [1, 1, 1, 1]


@pytest.mark.parametrize(
    ("found", "fail_on", "status"),
    [("should", "should", 1), ("should", "must", 0), ("nit", "should", 0), ("nit", "nit", 1), ("must", "must", 1)],
)
def test_fail_on_moves_the_line(project, script, found, fail_on, status):
    script([write()], [review(**{found: [BUG]})])
    assert project.ralph("-n", 1, "--fail-on", fail_on).status == status


def test_review_starts_with_manual_edits(project, script):
    model = script([], [CLEAN])
    project.sandbox("create", "x")
    project.box().commit({"a.txt": "committed\n"})
    project.box().write({"b.txt": "uncommitted\n"})
    assert project.sandbox("ralph", "x", "--review").status == 0
    assert "+committed" in model.requests[0].last and "+uncommitted" in model.requests[0].last
    assert project.git("show", "sandbox/x:b.txt") == "uncommitted"


def test_dispute_reaches_the_reviewer_and_the_user(project, script):
    model = script([write(), "No change.\nDISPUTE 1: one is what was asked for"], [review([BUG]), review([BUG])])
    ran = project.ralph("-n", 2, "--json")
    assert "one is what was asked for" in model.asked("reviewer")[1].last
    assert ran.json["disputes"][0]["reason"] == "one is what was asked for"
    assert "one is what was asked for" in ran.err


@pytest.mark.parametrize(
    ("answer", "status"),
    [
        ("<promise>BLOCKED:no database</promise>", 2),
        (Call("declare_failed", reason="no database"), 2),
        ("Two ways.\n<promise>DECIDE:no database, or one?</promise>", 3),
    ],
)
def test_developer_can_stop_and_a_note_answers(project, script, answer, status):
    model = script([answer, write()], [CLEAN])
    ran = project.ralph()
    assert (ran.status, "no database" in ran.out) == (status, True)
    assert project.sandbox("ralph", "x", "--note", "Use SQLite").status == 0
    assert "Use SQLite" in model.requests[1].last and "Use SQLite" in model.requests[2].last


def test_reviewer_is_told_of_weakened_tests(project, script):
    project.commit(
        {"tests/test_a.py": "def test_a():\n    assert 1\n", "tests/test_b.py": "def test_b():\n    assert 2\n"}
    )
    skipped = "@pytest.mark.skip\ndef test_a():\n    pass\n"
    model = script([[run("rm tests/test_b.py"), *write(skipped, "tests/test_a.py")]], [CLEAN])
    project.ralph("--no-check")
    brief = model.asked("reviewer")[0].last
    assert "tests/test_b.py: a test file is deleted" in brief
    assert "tests/test_a.py: 1 skip added, 1 assertion removed or changed" in brief


def test_large_diff_is_summarised_and_can_be_read(project, script):
    def read_it(request):
        return run(request.last.split("Read each with `")[1].split("`")[0].replace("PATH", "big.txt") + " | tail -1")

    model = script([[run("seq 100000 > big.txt"), *write()]], [read_it, CLEAN])
    assert project.ralph().status == 0
    first, second = model.asked("reviewer")
    assert "+VALUE = 1" in first.last and "- big.txt (A, +100000 -0)" in first.last
    assert second.last == "+100000"


def test_attributes_cannot_hide_a_change_from_the_reviewer(project, script):
    model = script([[run("echo '* -diff' > .gitattributes"), *write()]], [CLEAN])
    project.ralph()
    assert "+VALUE = 1" in model.asked("reviewer")[0].last


def test_agent_mode_delegates_to_sub_agents_with_their_own_context(project, script):
    lead = [
        Call("delegate", role="implementer", task="Set VALUE to 1"),
        Call("delegate", role="verifier", task="Verify"),
    ]
    model = script([lead, write(summary="It is set"), "It builds", "Raise the value"], [CLEAN])
    assert project.ralph("--no-agents=false").status == 0

    implementer, verifier, back = model.requests[1:4]
    assert implementer.text == "Set VALUE to 1" and "delegate" not in implementer.tools
    assert "write_file" not in verifier.tools
    assert back.last == "It is set\nIt builds"
    assert [e.role for e in project.events(events.ModelCalled)][1:3] == ["implementer", "verifier"]
    assert ("implementer", "write_file") in [(e.role, e.tool) for e in project.events(events.ToolCalled)]


def test_no_agents_forces_solo(project, script):
    project.write({".ralph.toml": "agents = true"})
    model = script([write()], [CLEAN])
    project.ralph("--no-agents")
    assert "delegate" not in model.requests[0].tools


def test_tracked_files_with_loop_names_are_left_alone(project, script):
    project.commit({"comments.md": "ours\n", "feature-request.md": "ours too\n"})
    script([write()], [CLEAN])
    assert project.ralph().status == 0
    box = project.box()
    assert (box.read("comments.md"), box.read("feature-request.md")) == ("ours\n", "ours too\n")
    assert box.read(".ralph-comments.md") == CLEAN
    assert project.git("diff", "--name-only", "main", "sandbox/x") == "app.py"


def test_gitignore_cannot_bring_loop_files_into_a_commit(project, script):
    script([write("!*\n", ".gitignore"), write()], [review([BUG]), CLEAN])
    assert project.ralph().status == 0
    assert project.git("diff", "--name-only", "main", "sandbox/x").split() == [".gitignore", "app.py"]


def test_name_is_optional_inside_a_sandbox(project, script, monkeypatch):
    script([write()], [CLEAN])
    project.sandbox("create", "--branch", "feature/ünï", "--context", "Raise it")
    monkeypatch.chdir(project.box("feature-ünï").root)
    assert project.sandbox("ralph", "--json").json["branch"] == "feature/ünï"


def test_prompts_and_tools(project, script, snapshot):
    """A change in what every request pays for shows here."""
    project.commit({"AGENTS.md": "Use tabs.\n"})
    model = three_rounds(script)
    project.sandbox("ralph", "x", "--context", "Raise the value in app.py", "--check", "! grep -- - app.py")
    for role in ("developer", "reviewer"):
        last = model.asked(role)[-1]
        assert last.system == snapshot(name=f"{role} system")
        assert json.dumps(last.body["tools"], indent=1) == snapshot(name=f"{role} tools")
        assert last.text == snapshot(name=f"{role} conversation")
