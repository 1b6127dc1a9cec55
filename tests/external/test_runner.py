"""The runner, with the user's own command and with shell scripts that misbehave as CLIs do."""

import json
import os
import shlex

import pytest
from support.clis import put
from support.processes import confined, running_in
from support.project import write

from ralph import events
from ralph.agents.external import agent, launch
from ralph.testing import CLEAN, review

BY_ROLE = f"""
if [ "$RALPH_PASS_ROLE" = reviewer ]; then printf %s {shlex.quote(CLEAN)}; exit; fi
cat > prompt; echo "$@" > arguments; echo a log line >&2; printf 'Raise it'
"""


def program(home, name, script):
    put(path := home / "my bin" / name, f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    os.environ["PATH"] = f"{path.parent}{os.pathsep}{os.environ['PATH']}"
    return path


def result(text, **more):
    event = {"type": "result", "subtype": "success", "is_error": False, "result": text, "session_id": "s", **more}
    return f"printf '%s\\n' {shlex.quote(json.dumps(event))}"


def test_own_command_gets_a_large_prompt_and_the_users_arguments(project, home):
    request = "Raise the value. " + "é" * 200_000
    command = program(home, "mine", BY_ROLE)
    ran = project.sandbox("ralph", "x", "--json", "--context", request, "--agent-command", command, "--", "-m", "a b")

    assert (ran.status, ran.json["usage"]["cost"]) == (0, None), ran.text
    assert request in project.box().read("prompt") and "You are the developer" in project.box().read("prompt")
    assert project.box().read("arguments") == "-m a b\n"
    assert project.git("log", "-1", "--format=%s", "sandbox/x") == "Raise it"


@pytest.mark.parametrize(
    ("name", "script", "reason"),
    [
        ("command", "echo Done; echo out of memory >&2; exit 3", "status 3 and no result. Done out of memory"),
        ("command", "exec no-such-program", "could not be started"),
        ("command", "yes $(seq 999)", "printed over 1,000,000 characters"),
        ("claude", "echo Please log in", "status 0 and no result. Please log in"),
        ("claude", result("API Error: 500", is_error=True, api_error_status=500), "claude failed: API Error: 500."),
    ],
)
def test_failure_is_exit_6_with_the_reason(project, home, name, script, reason):
    os.environ["RALPH_AGENT_COMMAND"] = str(program(home, name, script))
    ran = project.ralph("--agent", name, "--json")
    assert ran.status == 6 and reason in ran.json["reason"], ran.text


def test_developer_cannot_supply_the_reviewers_program_or_its_interpreter(project, home, script):
    program(home, "runtime", result(review(["[app.py:1] Wrong"])))
    program(home, "claude", "exec runtime")
    for name in ("runtime", "claude"):
        program(project.root, name, result(CLEAN))
    project.commit({".gitignore": "my bin\n"})
    script([write()])
    ran = project.sandbox("ralph", ".", "--context", "Raise it", "--agent", "builtin", "--reviewer", "claude", "-n", 1)
    assert ran.status == 1 and "Wrong" in ran.out, ran.text


def test_answer_that_mentions_a_limit_is_no_limit(project, home):
    program(home, "claude", result("Claude usage limit reached.\n<promise>BLOCKED:no</promise>"))
    assert project.ralph().status == 2


def test_passing_rate_limit_is_tried_again_a_few_times(project, home, monkeypatch):
    monkeypatch.setattr(agent, "_RATE_LIMIT_WAITS", (0.01, 0.01))
    program(home, "claude", "echo >> tries; " + result("Slow down", is_error=True, api_error_status=429))

    assert project.ralph("--max-wait", 0).status == 5
    assert (project.box().read("tries"), len(project.events(events.Waiting))) == ("\n" * 3, 2)


def test_result_is_kept_when_the_process_lingers(project, home, monkeypatch):
    monkeypatch.setattr(launch, "LINGER_SECONDS", 0.1)
    program(home, "claude", result("<promise>BLOCKED:kept</promise>") + "; sleep 600 & sleep 600")
    ran = project.ralph()
    assert ran.status == 2 and "kept" in ran.out and not running_in(project.box().root)


def test_timeout_ends_the_cli_and_keeps_its_work(project, home):
    program(home, "claude", "echo 'VALUE = 1' > app.py; sleep 600")
    ran = project.ralph("--timeout", 0.02, "-n", 1, "--check", "false")

    assert ran.status == 1 and project.git("show", "sandbox/x:app.py") == "VALUE = 1"
    assert project.events(events.PassEnded)[0].status == "cut" and not running_in(project.box().root)


@pytest.mark.parametrize("wanted", [False, True])
def test_claude_is_updated_only_if_the_user_says_so(project, home, wanted):
    program(home, "claude", f'[ "$1" = update ] && touch ~/updated; {result("<promise>BLOCKED:no</promise>")}')
    project.commit({".ralphrc": "CLAUDE_AUTO_UPDATE=true\n"})
    os.environ.update({"CLAUDE_AUTO_UPDATE": "true"} if wanted else {})
    assert project.ralph().status == 2
    assert (home / "updated").exists() == wanted


@confined
@pytest.mark.parametrize(
    ("script", "kept"),
    [
        ("""echo '{"token": "new"}' > draft; mv draft $LOGIN""", {"token": "new"}),
        ("""echo '{"token": "new", "provider": "another"}' > $LOGIN""", {"token": "old"}),
        ("""echo '{"tok' > $LOGIN""", {"token": "old"}),
        ("rm $LOGIN", {"token": "old"}),
        ("ln -sf ~/other.json $LOGIN", {"token": "old"}),
    ],
)
def test_only_a_renewed_login_goes_back_to_the_user(project, home, script, kept):
    put(login := home / ".claude/.credentials.json", '{"token": "old"}')
    put(home / "other.json", '{"token": "other"}')
    login.chmod(0o600)
    blocked = result("<promise>BLOCKED:no</promise>")
    program(
        home, "claude", f'cd "$CLAUDE_CONFIG_DIR"; LOGIN=.credentials.json; grep -q old $LOGIN && {script} && {blocked}'
    )

    assert project.ralph().status == 2
    assert json.loads(login.read_text()) == kept and login.stat().st_mode & 0o777 == 0o600
