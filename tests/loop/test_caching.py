import pytest
from support.project import run, write

from ralph.testing import CLEAN, Call, Reply, review


def hour_writes(model, role):
    used = (usage for request, usage in zip(model.requests, model.usage, strict=True) if request.role == role)
    return [bool(usage["cache_creation"]["ephemeral_1h_input_tokens"]) for usage in used]


@pytest.fixture
def large(project):
    project.commit({"app.py": "VALUE = 0\n" + "# Enough to be cached.\n" * 400})
    return ("--context", "Raise the value in app.py")


def edit(old, delay=0):
    change = Call("edit_file", path="app.py", old_string=f"VALUE = {old}", new_string=f"VALUE = {old + 1}")
    return Reply(calls=[change, Call("declare_done")], delay=delay)


def test_short_waits_never_pay_for_the_hour_on_a_whole_brief(project, script, large):
    model = script([edit(0)], [CLEAN])
    assert project.ralph(*large).status == 0
    assert (hour_writes(model, "developer"), hour_writes(model, "reviewer")) == ([False], [False])


def test_role_that_waits_long_keeps_its_cache_for_an_hour(project, script, large, monkeypatch):
    monkeypatch.setattr("ralph.loop.passes._LONG_WAIT_SECONDS", 0.4)
    model = script([edit(0, 0.25), edit(1, 0.25)], [Reply(review(["Too low"]), delay=0.25), CLEAN])
    assert project.ralph(*large).status == 0
    assert (hour_writes(model, "developer"), hour_writes(model, "reviewer")) == ([False, True], [True, True])


def test_hour_is_bought_on_a_turn_that_adds_little(project, script, large):
    model = script([run("true"), write()], [CLEAN])
    assert project.ralph(*large).status == 0
    first, second = model.usage[:2]
    assert 0 < second["cache_creation"]["ephemeral_1h_input_tokens"] < first["cache_creation_input_tokens"] / 10
