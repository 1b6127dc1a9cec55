import json
import os

import pytest
from support.project import write
from support.roles import SPEC, add_remote, cast

from ralph.testing import CLEAN, Fault, review

BUG = "[app.py:1] The value is too low"
REQUEST = ("--context", "Raise the value")


def composer(project, *arguments):
    return project.run("composer", *arguments)


def test_list_shows_built_in_and_own_compositions(project):
    project.write({".ralph/compositions/full.toml": '[[steps]]\ntype = "ralph"\n', ".ralph/compositions/bad.toml": "?"})
    ran = composer(project, "list", "--json")
    found = {entry["name"]: entry for entry in ran.json}

    assert set(found) == {"full", "ralph-only", "manual", "role", "headless", "bad"}
    assert (found["full"]["source"], found["full"]["steps"]) == ("project", ["ralph"])
    assert found["manual"]["steps"] == ["analyst", "architect", "developer", "reviewer", "pull-request"]
    assert (ran.status, "not valid TOML" in found["bad"]["error"]) == (64, True)


def test_resume_keeps_the_flags_and_sessions_follow_along(project, script):
    model, remote = cast(script, architect=[Fault(401), SPEC]), add_remote(project)
    failed = composer(project, "compose", "full", *REQUEST, "--pr", "--no-agents", "--check", "grep 1 app.py", "--json")
    name = failed.json["name"]
    assert (failed.status, failed.json["next"]) == (6, f"composer resume {name}")
    assert name.startswith("raise-the-value-")
    (session,) = composer(project, "sessions", "--json").json
    assert (session["state"], session["steps"]["analyst"]) == ("agent failed", "done")

    done = composer(project, "resume", "raise", "--json")
    assert (done.status, done.json["outcome"], done.json["pushed"]) == (0, "clean", True)
    assert [check["command"] for check in done.json["loop"]["checks"]] == ["grep 1 app.py"]
    assert model.roles() == ["analyst", "architect", "architect", "developer", "reviewer"]
    assert "delegate" not in model.of("developer")[0].tools
    assert remote.git("show", f"sandbox/{name}:app.py") == "VALUE = 1"
    assert "complete" in composer(project, "sessions").out

    assert "unmerged commit" in composer(project, "clean", "--all").err
    assert composer(project, "clean", "--complete", "--keep-branch", "--json").json["removed"] == [name]
    assert composer(project, "sessions", "--json").json == project.sandbox("list", "--json").json == []


def test_nothing_is_pushed_unasked(project, script):
    cast(script)
    remote = add_remote(project)
    os.environ["RALPH_PR"] = "true"
    ran = composer(project, "compose", "ralph-only", *REQUEST, "--name", "x")

    assert (ran.status, "pull-request.md" in ran.out, "pass --pr" in ran.out) == (0, True, True)
    assert remote.git("branch", "--list", "sandbox/x") == ""
    project.write({".ralph.toml": "pr = true\n"})
    assert composer(project, "resume").status == 64


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["compose", "ful", *REQUEST], "Did you mean full?"),
        (["compose", "role", *REQUEST], "needs --role"),
        (["compose", "role", *REQUEST, "--role", "../tester"], "There is no role"),
        (["compose", "full", *REQUEST, "--role", "tester"], "no step for --role"),
        (["compose", "full", "--name", "x"], "--context"),
        (["compose", "full"], "--context"),
        (["compose", "full", "--context", " "], "empty"),
        (["compose", "full", "--ado", "12"], "Azure DevOps"),
        (["compose", "full", "--issue", "twelve"], "not an issue"),
        (["compose", "full", "--issue", "12"], "no remote on GitHub"),
        (["compose", "full", *REQUEST, "--issue", "12"], "not both"),
        (["compose", "full", *REQUEST, "--pr", "--remote", "nope"], "no remote nope"),
        (["compose", "full", *REQUEST, "--check", " "], "--check"),
        (["compose", "full", *REQUEST, "--skip-sandbox", "--name", "x"], "Drop --name"),
        (["resume", "x"], "composer sessions"),
        (["clean", "x", "--all"], "not both"),
        (["distill", "--from-impl"], "No file differs"),
        (["retro", "x"], "no sandbox x"),
    ],
)
def test_bad_command_line_gets_one_line_and_creates_nothing(project, script, arguments, said):
    model = cast(script)
    ran = composer(project, *arguments)

    assert (ran.status, ran.err.count("\n")) == (64, 1)
    assert said in ran.err
    assert not model.requests and not project.box().root.parent.exists()


def test_start_writes_a_role_from_an_idea_then_runs_the_loop(project, script):
    model = cast(script, author=["You raise values."], developer=[write(), "Nothing more to do"])
    ran = project.sandbox("start", "x", "--idea", "Someone who raises values", "--ralph", "--json")

    assert (ran.status, ran.json["clean"]) == (0, True)
    assert model.requests[1].system.startswith("You raise values.")
    assert project.box().read("role.md") == "You raise values.\n"
    assert project.git("diff", "--name-only", "main", "sandbox/x") == "app.py"


@pytest.mark.slow
def test_start_repeats_a_finished_role_and_leaves_a_paused_composition(project, script):
    model = cast(script, architect=[Fault(401), SPEC])
    composer(project, "compose", "full", *REQUEST, "--name", "x")
    assert [project.sandbox("start", "x", "--role", "tester").status for _ in range(2)] == [0, 0]

    assert composer(project, "resume", "x").status == 0
    assert model.roles() == ["analyst", "architect", "tester", "tester", "architect", "developer", "reviewer"]


@pytest.mark.slow
def test_projects_own_role_writes_its_own_document(project, script):
    model = cast(script, developer=["Beware of overflow.", write()])
    steps = '[[steps]]\ntype = "role"\nrole = "auditor"\ndocument = "threats.md"\n[[steps]]\ntype = "ralph"\n'
    project.write({".ralph/prompts/auditor.md.j2": "You audit.", ".ralph/compositions/safe.toml": steps})

    assert composer(project, "compose", "safe", *REQUEST).status == 0
    assert "<threats.md>\nBeware of overflow.\n</threats.md>" in model.of("reviewer")[0].text


def test_start_with_only_ralph_is_the_loop(project, script):
    model = cast(script)
    assert project.sandbox("start", "x", *REQUEST).status == 64
    assert project.sandbox("start", "x", "--ralph", *REQUEST, "--json").json["clean"]
    assert model.roles() == ["developer", "reviewer"]


def test_distill_folds_the_documents_and_changes_no_request(project, script):
    model = cast(script)
    project.sandbox("start", "x", "--role", "architect", *REQUEST)
    ran = project.sandbox("distill", "x")

    assert SPEC in model.of("distiller")[0].text and not model.of("distiller")[0].tools
    assert project.box().read("improved-feature-request.md") == "# Set the value to one\nIn app.py.\n"
    assert "- Cut: the design" in ran.out
    assert composer(project, "distill", "x", "--json").json["changes"].startswith("- Added")
    assert len(model.of("distiller")) == 1
    project.sandbox("ralph", "x")
    assert "Set the value to one" not in model.of("reviewer")[0].text
    assert project.git("diff", "--name-only", "main", "sandbox/x") == "app.py"


def test_distill_of_a_bare_request_and_of_a_branch_touches_no_file(project, script):
    model = cast(script)
    assert composer(project, "distill", *REQUEST, "--json").json["request"].startswith("# Set the value")
    project.git("switch", "-qc", "feature")
    project.commit({"app.py": "VALUE = 7\n"})
    assert composer(project, "distill", "--from-impl").status == 0

    assert "+VALUE = 7" in model.requests[1].text
    assert project.git("status", "--porcelain") == ""
    assert not project.box().root.parent.exists()


def test_retro_appends_only_when_asked_and_only_once(project, script):
    project.commit({"CLAUDE.md": b"\xef\xbb\xbfBe brief.\r\nReally."})
    lessons = "Lessons:\n- Check the\n  sign.\n* Test it."
    model = cast(script, reviewer=[review([BUG]), CLEAN], developer=[write("VALUE = -1\n"), write()], retro=[lessons])
    project.ralph()

    assert "--append" in project.sandbox("retro", "x").out
    assert "The value is too low" in model.of("retro")[0].text
    assert project.box().read("retro-learnings.md") == "- Check the sign.\n- Test it.\n"
    assert project.git("status", "--porcelain") == ""
    assert [len(composer(project, "retro", "x", "--append", "--json").json["appended"]) for _ in range(2)] == [2, 0]
    added = b"\r\n\r\n## Lessons from reviews\r\n\r\n- Check the sign.\r\n- Test it.\r\n"
    assert (project.root / "CLAUDE.md").read_bytes() == b"\xef\xbb\xbfBe brief.\r\nReally." + added
    assert project.sandbox("status", "x", "--json").json["state"] == "clean"


def test_retro_of_a_run_without_findings_calls_no_model(project, script):
    model = cast(script)
    project.ralph()
    assert (project.sandbox("retro", "x", "--json").json["lessons"], len(model.requests)) == ([], 2)


def test_review_in_github_actions_comes_out_as_annotations(project, script):
    text = "## Must Fix\n### [./app.py:1] Low, 50%: bad\nOne\n::error::two\n## Should Fix\nNone.\n## Nitpicks\n### Name"
    cast(script, reviewer=[text])
    project.write({"app.py": "VALUE = -1\n"})
    os.environ["GITHUB_ACTIONS"] = "true"
    lines = project.sandbox("ralph", ".", "--review", "-n", "1").out.splitlines()
    assert [line for line in lines if line.lstrip().startswith("::")] == [
        "::error file=app.py,line=1,title=Must Fix%3A Low%2C 50%25%3A bad::One%0A::error::two",
        "::notice title=Nitpicks%3A Name::Name",
    ]
    project.write({"app.py": "VALUE = -2\n"})
    assert json.loads(project.sandbox("ralph", ".", "--review", "-n", "1", "--json").out)["exit_code"] == 1
