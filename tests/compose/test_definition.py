import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.roles import cast

from ralph import UsageError
from ralph.compose.definition import Composition, Step, read_composition

FIRST = '[[steps]]\ntype = "role"\nrole = "analyst"\n[[steps]]\n'


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", "needs from 1 to 100 steps"),
        ("[steps]\ntype = 'ralph'", "wrong steps"),
        ("[[step]]\ntype = 'ralph'", "unknown field step. Did you mean steps?"),
        ("steps = ['ralph']", "step 1, has no type"),
        (FIRST + "type = ralph", "line 5"),
        (FIRST + "type = 'ralf'", "step 2, has the unknown type ralf. Did you mean ralph?"),
        (FIRST + "type = 'ralph'\nmax_iteration = 2", "Did you mean max_iterations?"),
        (FIRST + "type = 'ralph'\nmax-iterations = 0", "step 2, has a wrong max_iterations: it cannot be 0"),
        (FIRST + "type = 'ralph'\nfail_on = 'all'", "step 2, has a wrong fail_on"),
        (FIRST + "type = 'ralph'\nchecks = ['']", "step 2, has a wrong checks"),
        (FIRST + "type = 'ralph'\nreview_only = 'no'", "wrong review_only"),
        (FIRST + "type = 'ralph'\nagent = 'nobody'", "step 2, cannot run. There is no agent nobody"),
        (FIRST + "type = 'ralph'\nreviewers = ['+taste']", "step 2, cannot run."),
        (FIRST + "type = 'ralph'\nisolation = 'none'", "unknown field isolation"),
        (FIRST + "type = 'pull-request'\npr = true", "unknown field pr"),
        (FIRST + "type = 'command'", "has no command"),
        (FIRST + "type = 'role'\nrole = 'poet'", "step 2, cannot run. There is no role poet"),
        (FIRST + "type = 'role'\nrole = 'tester'\ndocument = '../x.md'", "wrong document"),
        (FIRST + "type = 'role'\nrole = 'tester'\ndocument = 'feature-request.md'", "wrong document"),
        (FIRST + "type = 'pull request'\n[[steps]]\ntype = 'ralph'", "before its last step"),
    ],
)
def test_wrong_file_is_refused_with_the_field_before_anything_runs(project, script, text, said):
    model = cast(script)
    project.write({".ralph/compositions/mine.toml": text})
    ran = project.run("composer", "compose", "mine", "--context", "Go")

    assert (ran.status, ran.err.count("\n")) == (64, 1)
    assert "mine.toml" in ran.err and said in ran.err
    assert not model.requests and not project.box().root.parent.exists()


def test_file_saved_on_windows_reads_the_same(tmp_path):
    text, file = FIRST + 'type = "command"\ncommand = """\nmake\nmake test"""\n', tmp_path / "a.toml"
    file.write_text(text)
    plain = read_composition(file)
    file.write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    assert read_composition(file) == plain

    file.write_bytes(text.encode("utf-16"))
    with pytest.raises(UsageError, match="Save it as UTF-8"):
        read_composition(file)


@given(st.lists(st.sampled_from(["", "ralph", "ralph-2", "ralph-3", "a"]), max_size=8))
def test_steps_always_get_distinct_names(names):
    steps = Composition("c", tuple(Step("ralph", name) for name in names)).cast(None).steps
    assert len({step.name for step in steps}) == len(names)
