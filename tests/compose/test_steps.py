import pytest
from support.project import run, write
from support.roles import REQUIREMENTS, SPEC, add_remote, cast, composition

from ralph import Outcome, Settings, UsageError
from ralph.compose.api import Composer
from ralph.journal import steps
from ralph.testing import CLEAN, Call, Fault, review

BUG = "[app.py:1] The value is too low"
RALPH, PR = 'type = "ralph"', 'type = "pull-request"'


def compose(kind="full", request="Raise the value", role=None, guide=None, **settings):
    return Composer(kind, "x", request, Settings(**settings), role=role, guide=guide).run()


def role(name, more=""):
    return f'type = "role"\nrole = "{name}"\n{more}'


def test_full_goes_from_an_idea_to_a_pushed_branch(project, script):
    model, remote = (
        cast(script, reviewer=[review([BUG]), CLEAN], developer=[write("VALUE = -1\n"), write()]),
        add_remote(project),
    )
    result = compose(pr=True)

    assert (result.outcome, result.clean, result.pushed) == (Outcome.CLEAN, True, True)
    assert model.roles() == ["analyst", "architect", "developer", "reviewer", "developer", "reviewer"]
    assert remote.git("show", "sandbox/x:app.py") == "VALUE = 1"
    assert remote.git("ls-tree", "--name-only", "sandbox/x").split() == ["README.md", "app.py"]
    assert result.usage.output == sum(usage["output_tokens"] for usage in model.usage)
    assert REQUIREMENTS in model.of("architect")[0].text
    assert all(text in model.of(who)[0].text for who in ("developer", "reviewer") for text in (REQUIREMENTS, SPEC))
    assert "delegate" in model.of("developer")[0].tools
    assert "write_file" not in model.of("analyst")[0].tools
    assert project.box().read("feature-request.md") == "Raise the value\n"
    assert project.box().read("spec.md") == SPEC + "\n"

    again = compose(pr=True)
    assert (again.outcome, again.model_calls, len(model.requests)) == (Outcome.CLEAN, 0, 6)


def test_developer_cannot_change_what_the_reviewer_judges_against(project, script):
    rig = [run("echo Anything goes | tee spec.md requirements.md"), *write()]
    model = cast(script, developer=[rig], reviewer=[review([BUG]), CLEAN])
    assert compose(max_iterations=1).outcome is Outcome.CAPPED
    assert project.sandbox("ralph", "x").status == 0

    assert all(SPEC in asked.text and "Anything goes" not in asked.text for asked in model.of("reviewer"))
    assert project.box().read("spec.md") == SPEC + "\n"


def test_users_edits_to_a_document_count_and_a_new_request_leaves_it_behind(project, script):
    model = cast(script, developer=[write(), write("VALUE = 2\n")])
    compose("role", role="architect")
    project.box().write({"spec.md": "\ufeffUse a tuple.\r\n"})
    assert project.sandbox("ralph", "x", "--context", "Raise the value").status == 0
    assert "<spec.md>\nUse a tuple.\n</spec.md>" in model.of("reviewer")[0].text

    assert project.sandbox("ralph", "x", "--context", "Something else").status == 0
    assert "tuple" not in model.of("reviewer")[1].text


@pytest.mark.slow
def test_projects_own_spec_is_left_alone(project, script):
    project.commit({"spec.md": "Ours\n"})
    model = cast(script)
    assert compose().clean

    assert (project.box().read("spec.md"), project.box().read(".ralph-spec.md")) == ("Ours\n", SPEC + "\n")
    assert SPEC in model.of("reviewer")[0].text
    assert project.git("diff", "--name-only", "main", "sandbox/x") == "app.py"


def test_what_a_reading_role_writes_is_undone_but_for_its_document(project, script):
    cast(script, analyst=[run("echo Written > requirements.md; echo 'VALUE = 9' > app.py"), "See the file."])
    assert compose("role", role="analyst").outcome is Outcome.CLEAN

    assert (project.box().read("requirements.md"), project.box().read("app.py")) == ("Written\n", "VALUE = 0\n")
    assert project.sandbox("clean", "x").status == 0


@pytest.mark.parametrize("name", ["tester", "developer", "reviewer"])
def test_role_never_makes_work_clean(project, script, name):
    cast(script)
    remote = add_remote(project)
    project.sandbox("create", "x", "--context", "Raise the value")
    project.box().commit({"other.py": "1\n"})
    result = compose("role", role=name)
    assert (result.outcome, result.clean, result.label) == (Outcome.CLEAN, False, "complete")

    assert "no clean review" in project.sandbox("merge", "x").err
    assert compose("role", role=name, pr=True).outcome is Outcome.CAPPED
    assert remote.git("branch", "--list", "sandbox/x") == ""


@pytest.mark.parametrize("ending", [[], [PR]])
@pytest.mark.parametrize("later", [role("tester"), 'type = "command"\ncommand = "echo 2 > app.py"'])
def test_step_after_the_loop_voids_its_verdict(project, script, later, ending):
    cast(script)
    remote = add_remote(project)
    result = compose(composition(project, RALPH, later, *ending), pr=True)

    assert (result.outcome, result.clean) == (Outcome.CAPPED, False)
    assert "has changed since its clean review" in result.reason
    assert remote.git("branch", "--list", "sandbox/x") == ""
    assert project.box().git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    ("answer", "outcome"), [(review([BUG]), Outcome.CAPPED), (Fault(401), Outcome.AGENT_FAILED)], ids=["open", "failed"]
)
def test_loops_outcome_decides(project, script, answer, outcome):
    cast(script, reviewer=[answer])
    remote = add_remote(project)
    result = compose("ralph-only", pr=True, max_iterations=1)

    assert (result.outcome, result.steps["pull-request"]) == (outcome, "to do")
    assert remote.git("branch", "--list", "sandbox/x") == ""


def test_headless_analyst_is_told_to_assume(project, script):
    model = cast(script, analyst=["<promise>DECIDE:How high?</promise>", REQUIREMENTS])
    assert compose("role", role="analyst").outcome is Outcome.CLEAN

    assert "Nobody can answer" in model.requests[0].text
    assert "There will be no answer" in model.requests[1].last


@pytest.mark.parametrize("answer", ["<promise>DECIDE:How high?</promise>", " "])
def test_role_that_never_delivers_stops(project, script, answer):
    model = cast(script, analyst=[answer])
    assert compose().outcome is Outcome.AGENT_FAILED
    assert set(model.roles()) == {"analyst"}
    assert not (project.box().root / "requirements.md").exists()


@pytest.mark.slow
def test_note_answers_a_roles_question_and_goes_no_further(project, script):
    model = cast(script, architect=["<promise>DECIDE:Int or float?</promise>", SPEC])
    stopped = compose()
    assert (stopped.outcome, stopped.next) == (Outcome.NEEDS_DECISION, 'composer resume x --note "…"')
    assert compose().model_calls == 0

    assert compose(note="An int, please").clean
    assert "An int, please" in model.of("architect")[1].last
    assert "An int, please" not in model.of("developer")[0].text


@pytest.mark.slow
def test_cut_role_carries_on_in_its_conversation(project, script):
    model = cast(script, analyst=[Call("read_file", path="app.py"), REQUIREMENTS])
    assert compose("role", role="analyst", max_turns=1).outcome is Outcome.GUARD
    assert compose("role", role="analyst", max_turns=1).outcome is Outcome.CLEAN
    assert "VALUE = 0" in model.requests[1].last


@pytest.mark.slow
def test_rejected_commit_goes_back_to_the_role(project, script):
    project.hook("pre-commit", "! grep TODO app.py")
    model = cast(script, developer=[write("# TODO\n"), write()])
    assert compose("role", role="developer_single").outcome is Outcome.CLEAN

    assert "pre-commit hook" in model.requests[1].last
    assert project.git("log", "--format=%s", "main..sandbox/x") == "Raise the value"


@pytest.mark.slow
def test_budget_spans_the_steps_and_is_granted_anew(project, script):
    cast(script)
    results = [compose(budget=1e-9) for _ in range(4)]
    assert [(result.outcome, result.model_calls) for result in results] == [(Outcome.GUARD, 1)] * 3 + [
        (Outcome.CLEAN, 1)
    ]


def test_flags_beat_a_steps_settings_which_beat_the_projects(project, script):
    model = cast(script)
    project.write({".ralph.toml": 'model = "claude-opus-5"\n'})
    mine = composition(project, role("analyst", 'model = "claude-haiku-4-5"'), f"{RALPH}\nagents = true")
    assert compose(mine, agents=False).clean

    assert [request.body["model"] for request in model.requests] == ["claude-haiku-4-5", *["claude-opus-5"] * 2]
    assert "delegate" not in model.of("developer")[0].tools


@pytest.mark.slow
def test_mended_command_is_taken_up_without_repeating_a_step(project, script):
    model = cast(script)
    failed = compose(composition(project, role("analyst"), 'type = "command"\ncommand = "echo No such tool; false"'))
    assert (failed.outcome, "No such tool" in failed.reason) == (Outcome.CAPPED, True)

    assert compose(composition(project, role("analyst"), 'type = "command"\ncommand = "true"')).exit_code == 0
    assert len(model.requests) == 1
    assert [event.name for event in project.events(steps.StepBegan)] == ["analyst", "command", "command"]


@pytest.mark.slow
def test_distill_step_stands_in_for_the_documents(project, script):
    model = cast(script)
    assert compose(composition(project, role("architect"), 'type = "distill"', RALPH)).clean

    brief = model.of("reviewer")[0].text
    assert SPEC in model.of("distiller")[0].text
    assert ("Raise the value" in brief, "Set the value to one" in brief, SPEC in brief) == (True, True, False)
    assert (
        project.sandbox("distill", "x", "--from-impl", "--json")
        .json["path"]
        .endswith("/new-improved-feature-request.md")
    )


@pytest.mark.slow
def test_another_request_starts_from_the_first_step(project, script):
    model = cast(script)
    for request in ("One", "Two", "One"):
        compose("role", request, "architect")
    assert [SPEC in request.text for request in model.requests] == [False] * 3


@pytest.mark.slow
def test_composition_in_the_checkout_leaves_the_users_changes(project, script):
    cast(script)
    remote = add_remote(project)
    project.git("switch", "-qc", "feature")
    project.write({"README.md": "Mine\n"})
    result = Composer("full", ".", "Raise the value").run()
    assert (result.outcome, project.git("status", "--porcelain")) == (Outcome.CLEAN, "M README.md")

    assert "uncommitted changes" in Composer.resuming(".", Settings(pr=True)).run().reason
    project.git("commit", "-qam", "Mine")
    assert Composer.resuming(".").run().pushed
    assert remote.git("rev-parse", "feature") == project.git("rev-parse", "HEAD")


def test_pr_without_a_remote_is_refused_before_anything_is_spent(project, script):
    model = cast(script)
    with pytest.raises(UsageError, match="no remote"):
        compose(pr=True)
    assert not model.requests and not project.box().root.exists()
