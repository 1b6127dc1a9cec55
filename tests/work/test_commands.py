"""Finding the work, and the flags around the loop."""

import json
import os
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from support.lists import PLAN, PROMPT, TASKS, TWO, does, make, tasks

from ralph import Repository, UsageError
from ralph.cli.main import RALPH
from ralph.testing import Reply


def test_dry_run_names_the_next_task_and_writes_nothing(project, script, ralph, home):
    project.commit({TASKS: tasks("one", "two", "three", one={"passes": True}, two={"dependsOn": [3]})})
    model, ran = script(), ralph("--dry-run")
    assert (ran.status, "2 open of 3 tasks" in ran.out, "TASK-3: Make three" in ran.out) == (0, True, True)
    assert (model.requests, project.git("status", "--porcelain", "--ignored"), list(home.iterdir())) == ([], "", [])
    os.environ["DRY_RUN"] = "true"
    shown = ralph("--json").json
    assert (shown["open"], shown["max_iterations"], shown["timeout"], shown["reviews"]) == (2, 10, 15, "off")


@pytest.mark.parametrize(
    ("files", "flags", "message"),
    [
        ({"x": ""}, (), "ralph init"),
        ({PLAN: TWO, PROMPT: "Go"}, (), f"--plan {PLAN} or --prompt {PROMPT}"),
        ({PLAN: TWO}, ("--plan", "gone.md"), "gone.md, which is not a file"),
        ({PLAN: TWO, ".ralphrc": "PROMPT_FILE=../x"}, (), "leads out of the project"),
        ({PLAN: TWO, ".ralph/config": "RALPH_MAX_ITERATIONS=lots"}, (), ".ralph/config, line 1"),
        ({PLAN: TWO}, ("5", "--once"), "given twice"),
        ({PLAN: TWO}, ("--sandbox", "e2b"), "e2b"),
        ({PLAN: TWO}, ("--sandbox", "sbx"), "sbx"),
        ({PROMPT: "\n"}, (), "is empty"),
        ({TASKS: tasks("a", "b", b={"dependencies": ["TASK-9"]})}, (), "TASK-2 depends on 9"),
        ({TASKS: tasks("a", "b", "c", b={"dependsOn": [3]}, c={"dependsOn": [2]})}, (), "wait for each other"),
        ({TASKS: tasks("a", "b"), ".agent/tasks/TASK-2.json": "{\n,"}, (), "TASK-2.json, line 2"),
    ],
)
def test_bad_input_stops_the_run_before_any_model_call(project, script, ralph, files, flags, message):
    project.commit(files)
    model, ran = script(), ralph("run", *flags)
    assert (ran.status, message in ran.err, ran.err.count("\n"), model.requests) == (64, True, 1, [])


def test_file_that_an_agent_swaps_for_a_link_out_is_not_read(project, script, ralph, home):
    project.commit({PLAN: TWO})
    (home / "private").write_text("private words")
    model = script([does(f"touch one.txt; ln -s {home}/private .ralph/STEERING.md"), make])
    assert (ralph().status, len(model.requests)) == (64, 1)


def test_named_files_and_a_moved_folder(project, ralph, monkeypatch):
    project.commit({PLAN: TWO, "docs/todo.md": "- [ ] Mine", ".mine/PROMPT.md": "Go", "prd.json": tasks("one")})
    monkeypatch.chdir("docs")
    assert ralph("--plan", "todo.md", "--dry-run", "--json").json["next"] == "Mine"
    (project.root / "prd.json").unlink()
    os.environ["RALPH_DIR"] = ".mine"
    assert ralph("--dry-run", "--json").json["work"] == ".mine/PROMPT.md"


@pytest.mark.parametrize(
    ("line", "with_work", "without"),
    [
        ([], "run", "chat"),
        (["50"], "run", "run"),
        (["--model", "opus"], "run", "chat"),
        (["-m"], "run", "chat"),
        (["--status"], "run", "run"),
        (["-a", "codex", "-n", "5", "--", "--model", "x"], "run", "run"),
        (["--rollback", "backup"], "run", "run"),
        (["--anthropic"], "chat", "chat"),
        (["--resume", "abcdef"], "chat", "chat"),
        (["fix the login"], "chat", "chat"),
        (["-m", "opus", "fix the login"], "chat", "chat"),
        (["--dry-run", "fix the login"], "chat", "chat"),
    ],
)
def test_bare_command_line(project, line, with_work, without):
    assert RALPH.route(line) == without
    project.write({PLAN: TWO})
    assert RALPH.route(line) == with_work


@pytest.mark.parametrize("line", ["rnu", "status", "snadbox ralph x", "--anthropic int", "goal2 x", "--json run"])
def test_mistyped_command_is_never_a_task(project, line):
    with pytest.raises(UsageError, match="There is no command"):
        RALPH.route(line.split())


def test_init_is_idempotent_and_drafts_a_plan_once(project, script, ralph):
    assert "Created .ralph/plan.md" in ralph("init").out
    project.write({".ralph/ralph.prompt.md": "Mine", "prd.md": "Sell hats."})
    assert ("Nothing to create" in ralph("init").out, project.read(".ralph/ralph.prompt.md")) == (True, "Mine")
    assert "has no tasks" in ralph().err
    model = script(["I have no idea.", f"```markdown\n{TWO}```"])
    assert [ralph("init", "--from", source).status for source in ("gone.md", "hats", "prd.md", "more")] == [
        64,
        6,
        0,
        64,
    ]
    assert "Sell hats." in model.requests[1].last and "write_file" not in model.requests[1].tools
    assert (project.read(PLAN), ralph("--dry-run", "--json").json["reviews"]) == (TWO, "each")


def test_init_leaves_a_project_with_other_work_alone(project, ralph):
    project.commit({TASKS: tasks("one")})
    assert (TASKS in ralph("init").out, project.git("status", "--porcelain")) == (True, "")


def test_backup_and_rollback_lose_nothing(project, script, ralph):
    project.commit({PLAN: TWO})
    project.write({"draft.txt": "first"})
    script(make)
    assert ralph("--backup").status == 0
    second, first = ralph("--rollback").out.split()
    assert (first.split("-")[3], second.split("-")[3], "draft" in project.git("log", "--stat")) == ("1", "2", False)
    project.write({"draft.txt": "later"})
    kept = ralph("--rollback", second, "--json").json["kept"]
    assert (project.git("branch", "--show-current"), project.git("status", "--porcelain")) == (second, "")
    assert ((project.root / "two.txt").exists(), project.read("draft.txt")) == (False, "first")
    assert (project.git("show", f"{kept}:draft.txt"), project.git("show", "main:two.txt")) == ("later", "made")
    assert ralph("--rollback", "main").status == 64


@pytest.mark.parametrize("flags", [(), ("--show-tool-args",)])
def test_live_and_verbose(project, script, ralph, flags):
    project.commit({PLAN: TWO})
    script([Reply("Looking\x1b[2J around", does("touch hush"))])
    out = ralph("--once", "-l", "-v", *flags).out
    assert "│ Looking around" in out and "→ run_command" in out and "developer called claude" in out
    assert ("touch hush" in out) is bool(flags)
    assert "developer called claude" in (Repository.find().state / "verbose.log").read_text()


def test_notify_reaches_the_desktop_and_the_users_webhook(project, script, ralph, home):
    posts = []

    class Hook(BaseHTTPRequestHandler):
        def do_POST(self):
            posts.append(json.loads(self.rfile.read(int(self.headers["content-length"]))))
            self.send_response(204)
            self.end_headers()

    for name in ("notify-send", "osascript"):
        (home / name).write_text(f'#!/bin/sh\necho "$@" >> {home}/seen\n')
        (home / name).chmod(0o755)
    project.commit({PLAN: "- [ ] Make one <!channel>", ".ralphrc": "ENABLE_NOTIFICATIONS=true\nPROJECT_NAME=till"})
    script(make)
    with HTTPServer(("127.0.0.1", 0), Hook) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        os.environ.update(RALPH_WEBHOOK=f"http://127.0.0.1:{server.server_port}", PATH=f"{home}:{os.environ['PATH']}")
        status = ralph().status
        server.shutdown()
    assert (status, posts[0]["text"], posts[1]["exit_code"]) == (0, "Ralph: till: Done: Make one &lt;!channel&gt;", 0)
    assert (home / "seen").read_text().count("Ralph: till") == 2


def test_shell_init_file_sets_the_runs_variables(project, ralph, home):
    project.commit({PLAN: TWO})
    (home / "init").write_text("echo hello\nexport RALPH_MAX_ITERATIONS=$((3 + 4))\n")
    os.environ["RALPH_SHELL_INIT_FILE"] = "~/init"
    assert ralph("--dry-run", "--json").json["max_iterations"] == 7


def test_monitor_shows_the_latest_run(project, script, ralph):
    assert "No run" in ralph("monitor").out
    project.commit({PLAN: "- [ ] Make one [bold]\n- [ ] Make two\n"})
    script(make)
    ralph("--once", "--calls", 7)
    shown = ralph("monitor").out
    assert all(words in shown for words in ("capped", "Make one [bold]", "1 of 2 tasks", "1 of 7 passes", "Add one"))
    assert ralph("monitor", ".", "--json").json["open_tasks"] == 1


def test_container_name_needs_no_work(project, ralph):
    assert ralph("--print-name", "--agent", "codex").out.startswith("ralph-codex-")
