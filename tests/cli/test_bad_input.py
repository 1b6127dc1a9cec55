"""One clear line with the fix, exit 64, and nothing left behind."""

import os

import pytest
from support.project import Project

JOB = ("ralph", "x", "--context", "Do it")


def refused(project, arguments, words):
    ran = project.sandbox(*arguments)
    assert (ran.status, ran.out, ran.err.count("\n")) == (64, "", 1), ran
    assert words in ran.err
    assert not project.box().root.parent.exists()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("ralph", "nope"), "no sandbox nope"),
        (("ralph",), "Name a sandbox"),
        (("ralph", "."), "no request"),
        (("status", "nope"), "sandbox list"),
        (("merge", "nope"), "no sandbox"),
        ((*JOB, "--base", "nope"), "--base"),
        ((*JOB, "--base=--output=x"), "--base"),
        ((*JOB, "--branch", "a..b"), "cannot name a branch"),
        ((*JOB, "--branch", "main"), "is the base"),
        (("ralph", "../x", "--context", "Do it"), "cannot name a sandbox"),
        (("create", "a b"), "cannot name a sandbox"),
        (("create", ""), "cannot name a sandbox"),
        (("create", "."), "cannot name a sandbox"),
        (("ralph", "x", "--context", " "), "empty"),
        (("ralph", "x", "--context", "a" * 1_000_001), "limit"),
        (("ralph", "x", "--context-file", "nope.md"), "Cannot read nope.md"),
        (("ralph", "x", "--context-file", "/dev/zero"), "limit"),
        ((*JOB, "--max-iterations", "0"), "at least 1"),
        ((*JOB, "--max-iterations", "many"), "--max-iterations cannot be 'many'"),
        ((*JOB, "--budget", "nan"), "finite"),
        ((*JOB, "--budget", "1", "--model", "home-made"), "price of home-made"),
        ((*JOB, "--fail-on", "all"), "'must', 'should' or 'nit'"),
        ((*JOB, "--check", " "), "needs a command"),
        ((*JOB, "--reviewer", "nobody"), "no agent nobody"),
        ((*JOB, "--reviewer", "+nothing"), "focus/nothing"),
        ((*JOB, "--setup", "exit 3"), "set-up command"),
        ((*JOB, "--copy", "../x"), "inside the repository"),
        ((*JOB, "--wat"), "No such option"),
        (("lsit",), "list"),
        (("clean", "x", "--all"), "not both"),
    ],
    ids=lambda value: " ".join(value)[-40:] if isinstance(value, tuple) else "",
)
def test_bad_arguments(project, script, arguments, words):
    model = script()
    refused(project, arguments, words)
    assert (project.git("branch", "--format=%(refname:short)"), model.requests) == ("main", [])


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("max_iteration = 3", "Did you mean max_iterations?"),
        ("checks = [", "not valid TOML"),
        ('checks = [{command = "x", timout = 1}]', "timout"),
        ("timeout = -1", "timeout in .ralph.toml"),
        ("model = 'x'".encode("utf-16"), "Save it as UTF-8"),
    ],
)
def test_bad_settings(project, script, content, words):
    script()
    project.write({".ralph.toml": content})
    refused(project, JOB, words)


def test_no_key(project):
    refused(project, JOB, "ANTHROPIC_API_KEY")


def test_no_repository_and_no_commits(project, script, tmp_path, monkeypatch):
    script()
    (tmp_path / "empty").mkdir()
    empty = Project(tmp_path / "empty", project.capture)
    monkeypatch.chdir(empty.root)
    os.environ["GIT_CEILING_DIRECTORIES"] = str(tmp_path)
    refused(empty, JOB, "git init")
    empty.git("init")
    refused(empty, JOB, "no commits")


def test_error_with_json_is_one_json_value(project):
    assert project.sandbox("status", "nope", "--json").json["exit_code"] == 64
