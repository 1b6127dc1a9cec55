"""As real processes: in the background, in tmux, and with claude."""

import os
import shutil
import subprocess
import threading
from pathlib import Path

import pexpect
import pytest
from support.clis import install, shell
from support.lists import FIX_PLAN, PLAN, PROMPT, TWO, block, make
from support.processes import wait_for

pytestmark = pytest.mark.slow
PLUGIN = Path(__file__).parents[2] / "plugin"


def test_monitor_splits_tmux_and_passes_on_the_exit_status(project, script, tmp_path_factory):
    if not shutil.which("tmux"):
        pytest.skip("tmux is not installed")
    os.environ["TMUX_TMPDIR"] = str(tmp_path_factory.mktemp("t"))
    project.commit({PLAN: TWO})
    seen = threading.Event()
    script(lambda request: seen.wait(60) and make(request))
    terminal = pexpect.spawn("ralph -m --once", dimensions=(30, 160), encoding="utf-8", timeout=60)
    try:
        terminal.expect("passes")
        seen.set()
        terminal.expect("Enter")
        terminal.sendline()
        terminal.expect(pexpect.EOF)
    finally:
        subprocess.run(["tmux", "-L", f"ralph-{terminal.pid}", "kill-server"], capture_output=True)
        terminal.close()
    assert (terminal.exitstatus, project.read(PLAN).count("[x]")) == (1, 1)


def claude(*arguments):
    env = os.environ | {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
    return subprocess.run(["claude", *arguments], env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True)


def test_plugin_is_valid(project, script):
    install("claude", script().url)
    done = claude("plugin", "validate", "--strict", PLUGIN)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize(
    ("typed", "words", "command", "output"),
    [
        ("/ralph-init sell hats", "is: sell hats", "ralph init", "Created .ralph/config"),
        ("/ralph-run --dry-run", "ralph run --headless --dry-run", "ralph run --headless --dry-run", "2 open"),
        ("/ralph-goal it builds", "is: it builds", "ralph goal --headless 'it builds' --dry-run", "a goal"),
    ],
)
def test_plugins_command_may_run_ralph(project, script, typed, words, command, output):
    project.commit({PLAN: TWO})
    model = script([shell("claude", command), "Done"])
    install("claude", model.url)
    done = claude("--plugin-dir", PLUGIN, "--permission-mode", "dontAsk", "-p", typed)
    assert done.returncode == 0, done.stdout + done.stderr
    assert words in model.requests[0].text and output in model.requests[1].last


def test_standing_prompt_keeps_claudes_conversation(project, script, ralph):
    project.commit({PROMPT: "Build a shop.", FIX_PLAN: TWO, ".ralphrc": 'ALLOWED_TOOLS="Read,Bash(touch *)"'})
    model = script([shell("claude", "touch one.txt"), block(), shell("claude", "touch two.txt"), block()])
    install("claude", model.url)
    ran = ralph()
    assert (ran.status, ran.out.startswith("this checkout: claude"), "[ ]" in project.read(FIX_PLAN)) == (
        0,
        True,
        False,
    )
    assert "Build a shop." in model.requests[0].system + model.requests[0].text
    assert "Make one" in model.requests[2].text and "Make two" in model.requests[2].last


def test_detached_run_finishes_the_list(project, script, ralph):
    project.commit({PLAN: TWO})
    script(make)
    started = ralph("run", "--detach", "--json").json
    wait_for(lambda: ralph("--status").json["status"] == "completed")
    os.waitpid(started["pid"], 0)
    assert "[ ]" not in project.read(PLAN)
