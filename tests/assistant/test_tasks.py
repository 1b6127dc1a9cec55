"""One task from the command line, with nobody at a terminal."""

import os
import signal
import subprocess
import sys

import pytest
from support.processes import wait_for
from support.project import Project, run
from support.tools import ask, edit, put, read, results

from ralph import Outcome, Settings
from ralph.assistant import folders
from ralph.assistant.assistant import Assistant
from ralph.assistant.sessions import list_sessions
from ralph.testing import Call, Fault, Reply

SPECS_FILE = """
[defaults]
provider = "anthropic"
confirm_overwrites = false
[providers.anthropic]
model = "haiku"
[search]
brave_api_key_env = "BRAVE_API_KEY"
serp_api_key_env = "SERP_API_KEY"
[session]
auto_resume = true
clean_after_days = 30
[compaction]
enabled = true
threshold_pct = 80
keep_recent_turns = 3
[checkpoints]
auto_checkpoint_before_destructive = false
git_commit = false
git_commit_threshold = 5
[testing]
auto_test = false
cmd = ""
max_retries = 3
"""


def test_a_bare_task_edits_the_checkout_and_commits_nothing(project, script):
    project.write({"AGENTS.md": "Use tabs.", "notes.txt": "EXTRA"})
    model = script([Reply("Raising it.", [edit("app.py", "0", "1"), Call("declare_done", summary="It is **1**.")])])
    ran = project.run("ralph", "Raise the value in app.py", "--context", "notes.txt")
    assert (ran.status, project.read("app.py"), project.git("rev-list", "--count", "HEAD")) == (0, "VALUE = 1\n", "1")
    assert ran.out.count("Raising it.") == ran.out.count("It is **1**.") == 1 and "app.py +1 -1" in ran.out
    (request,) = model.requests
    assert "Use tabs." in request.system and all(text in request.text for text in ("EXTRA", "VALUE = 0", "A notes.txt"))
    assert len(request.tools) == 21


def test_every_documented_key_is_read_from_a_file_saved_on_windows(project, script):
    project.write({".ralph.toml": SPECS_FILE.replace("\n", "\r\n").encode("utf-8-sig")})
    model = script([put("app.py", "new\n"), "Done."])
    ran = ask(project)
    assert (ran.status, model.requests[0].body["model"]) == (0, "claude-haiku-5-5") and "Ignored" not in ran.out


@pytest.mark.parametrize("call", [run("rm app.py"), put("app.py", "x"), Call("delete_file", path="app.py")])
def test_a_needed_confirmation_is_a_refusal_and_the_named_command_carries_on(project, script, call):
    project.write({".ralph.toml": "no_confirm = true\n"})
    model = script([call, "Done."])
    ran = ask(project, "--json")
    assert (ran.status, project.read("app.py")) == (3, "VALUE = 0\n") and "needs a confirmation" in ran.json["reason"]
    assert project.run(*ran.json["next"].split()).status == 0
    assert (len(model.requests), results(model.requests[1])[0].failed) == (2, False)
    assert "app.py" in project.git("status", "--short")


def test_a_question_with_nobody_there_exits_3_and_can_be_answered(project, script):
    model = script([Call("ask_user", question="Which port?"), "Port 80 it is."])
    ran = ask(project)
    assert ran.status == 3 and "Which port?" in ran.out
    assert ask(project, "--resume", task="Use 80").status == 0 and model.requests[1].last.endswith("Use 80")


def test_a_dry_run_reads_and_shows_but_changes_nothing(project, script):
    project.write({"Makefile": "test:\n\ttouch tested\n", ".ralph.toml": "auto_test = true\nauto_checkpoint = true\n"})
    before = project.git("status", "--short")
    effects = [edit("app.py", "0", "1"), put("new", "x"), run("touch ran"), Call("delete_file", path="README.md")]
    model = script([[read("app.py"), *effects, Call("run_test"), Call("remember", key="a", value="b")], "Planned."])
    ran = ask(project, "--dry-run")
    assert (ran.status, project.git("status", "--short")) == (0, before) and "VALUE = 0" in model.requests[1].last
    assert all(text in ran.out for text in ("+VALUE = 1", "Would run: touch ran", "Would delete: README.md"))
    assert not os.path.exists(os.path.expanduser("~/.ralph/memory"))


def test_the_turn_limit_and_the_budget_stop_it_and_the_same_command_carries_on(project, script):
    model = script([*[read("app.py")] * 3, "Done."])
    assert (ask(project, "--max-turns", "2").status, len(model.requests)) == (1, 2)
    assert (ask(project, "--budget", "0.000001").status, len(model.requests)) == (5, 3)
    assert ask(project).status == 0
    assert [(session.turns, session.status) for session in list_sessions()] == [(4, "done")]


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_after_an_interrupt_the_same_command_carries_on_and_no_command_runs_twice(project, script, number):
    model = script([run("echo once >> log; sleep 60"), "Done."])
    quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(["ralph", "Do the work", "--no-confirm"], **quiet) as process:
        wait_for((project.root / "log").exists)
        process.send_signal(number)
    assert process.returncode == (130 if number == signal.SIGINT else -9)
    assert ask(project, "--no-confirm").status == 0
    assert (project.read("log"), len(model.requests)) == ("once\n", 2) and "interrupted" in model.requests[1].last


def test_a_folder_that_is_no_repository_works_and_stays_none(project, script, tmp_path, monkeypatch):
    plain = Project(tmp_path / "plain", project.capture)
    plain.write({"a.py": "A = 1\n", ".gitignore": "junk\n", "junk": "A = 9\n"})
    model = script([[Call("search_codebase", pattern="A ="), Call("list_dir"), run("echo B > b.txt")], "Done."])
    assert ask(project, "-w", plain.root, "--no-confirm", "--checkpoint", "start").status == 0
    assert [told.text for told in results(model.requests[1])[:2]] == ["a.py:1:A = 1", "./ .gitignore a.py"]
    assert sorted(os.listdir(plain.root)) == [".gitignore", "a.py", "b.txt", "junk"]
    monkeypatch.chdir(plain.root)
    plain.git("init", "-q")
    assert plain.run("ralph", "checkpoint", "revert", "start").status == 0 and not (plain.root / "b.txt").exists()


def test_a_folder_that_its_repository_ignores_is_one_of_its_own(project, script):
    project.write({".gitignore": "scratch/\n", "scratch/a.txt": "a\n", "src/b.txt": "b\n"})
    model = script([put("new.txt", "x"), "Done.", "Done."])
    assert ask(project, "-w", "scratch").status == 0 and (project.root / "scratch/new.txt").exists()
    assert ask(project, "-w", "src").status == 0 and "The user is in src/." in model.requests[2].text


def test_a_home_folder_or_a_huge_one_is_refused_with_what_to_do(project, script, home, tmp_path, monkeypatch):
    model = script()
    assert "Go to a project" in ask(project, "-w", home).err
    monkeypatch.setattr(folders, "MOST_FILES", 1)
    Project(tmp_path / "big").write({"a": "", "b": ""})
    assert "git init" in ask(project, "-w", tmp_path / "big").err and model.requests == []


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["chat"], "needs a terminal"),
        (["chat", " "], "task is empty"),
        (["sesions", "list"], "sessions"),
        (["checkpoint", "revret", "a"], "revert"),
        (["chat", "fix", "it"], "in quotes"),
        (["--resume"], "no session to resume"),
        (["--resume", "abc123", "Do it"], "no session abc123"),
        (["--resume", "--new-session", "Do it"], "not both"),
        (["Do it", "--context", "gone.txt"], "Cannot read gone.txt"),
        (["Do it", "--context", os.devnull], "is empty"),
        (["Do it", "-w", "gone"], "is not a folder"),
        (["Do it", "--lsp", "cobol"], "'python'"),
        (["Do it", "--checkpoint", "../x"], "cannot name a checkpoint"),
    ],
)
def test_bad_input_is_one_line_and_reaches_no_model(project, script, arguments, said):
    model = script()
    ran = project.run("ralph", *arguments)
    assert (ran.status, model.requests, list_sessions(), ran.err.count("\n")) == (64, [], [], 1) and said in ran.err


def test_a_models_text_cannot_drive_the_terminal(project, script):
    script([Reply("\x1b]0;title\x07\x1b[2J[red]hi", [read("\x1b[31m")]), "Done."])
    ran = ask(project)
    assert "\x1b" not in ran.out and "[red]hi" in ran.out


def test_the_library_runs_a_task(project, script):
    script([run("echo 1 > made"), "Made."])
    result = Assistant.at(project.root, Settings(no_confirm=True)).run("Make it")
    assert (result.outcome, result.answer, [change.path for change in result.changes]) == (
        Outcome.CLEAN,
        "Made.",
        ["made"],
    )


@pytest.mark.parametrize("arguments", [("chat", "--help"), ("sessions", "list"), ("checkpoint", "list")])
def test_reporting_commands_import_nothing_heavy(project, arguments):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "ralph", *arguments], capture_output=True, text=True
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0 and not imported & {"pygls", "anthropic", "langgraph", "tree_sitter"}


def test_a_task_that_is_too_long_does_not_spoil_the_session(project, script):
    model = script(lambda request: Fault(400, "prompt is too long") if "HUGE" in request.text else "Fine.")
    statuses = [
        ask(project).status,
        ask(project, "--resume", task="A HUGE task").status,
        ask(project, "--resume").status,
    ]
    assert statuses == [0, 6, 0] and len(model.requests[-1].messages) == 3
