import os

import pytest

from ralph import ProjectFiles, Settings
from ralph.config.sources import resolve


def resolved(home, user="", project="", **flags):
    (home / ".ralph").mkdir(exist_ok=True)
    (home / ".ralph/config.toml").write_text(user)
    return resolve(Settings(**flags), ProjectFiles({".ralph.toml": project}))


def test_order_of_sources(home):
    os.environ |= {"RALPH_MAX_TURNS": "3", "RALPH_MAX_ITERATIONS": "3"}
    lower = "max_iterations = {0}\nmax_turns = {0}\ntimeout = {0}\n"
    got = resolved(home, lower.format(1) + "retries = 1", lower.format(2), max_iterations=5)
    assert [getattr(got.settings, name) for name in ("max_iterations", "max_turns", "timeout", "retries")] == [
        5,
        3,
        2,
        1,
    ]
    assert got.values["timeout"].origin == "timeout in .ralph.toml"


@pytest.mark.parametrize(
    ("user", "project", "name", "value"),
    [
        ("", 'isolation = "none"', "isolation", "os"),
        ('network = "none"', 'network = "open"', "network", "none"),
        ("", 'network = "none"', "network", "none"),
        ("", 'pass_env = ["ANTHROPIC_API_KEY"]', "pass_env", ()),
        ("budget = 1", "budget = 100", "budget", 1),
        ("budget = 1", "budget = 0.5", "budget", 0.5),
        ('blocked_commands = ["a"]', 'blocked_commands = ["b"]', "blocked_commands", ("a", "b")),
    ],
)
def test_project_can_only_tighten(home, user, project, name, value):
    assert getattr(resolved(home, user, project).settings, name) == value


@pytest.mark.parametrize(("text", "checks"), [("[ -f a ]", ("[ -f a ]",)), ('["a", "b"]', ("a", "b"))])
def test_list_in_a_variable(home, text, checks):
    os.environ["RALPH_CHECKS"] = text
    assert resolved(home).settings.checks == checks


def test_doctor_names_origins_and_no_key(project):
    os.environ |= {"ANTHROPIC_API_KEY": "a-key-that-must-not-show", "RALPH_MAX_TURNS": "7"}
    ran = project.run("ralph", "doctor")
    assert (ran.status, "$RALPH_MAX_TURNS" in ran.out, "must-not-show" in ran.text) == (0, True, False)
    del os.environ["ANTHROPIC_API_KEY"]
    assert project.run("ralph", "doctor").status == 64
