"""Which agent runs, and what becomes of a setting that it cannot honour."""

import os
from datetime import UTC, datetime

import pytest
from support.clis import put
from support.project import write

import ralph
from ralph.agents.choose import choose_agent
from ralph.agents.external.allowed import parse_rules
from ralph.agents.external.home import Home, Layout
from ralph.agents.limits import usage_limit
from ralph.config.sources import resolve
from ralph.loop.seats import settle_agents
from ralph.testing import CLEAN

RALPHRC = 'CLAUDE_OUTPUT_FORMAT="json"\nALLOWED_TOOLS="Write,Read,Edit,Bash(git *), Bash(pytest)"\n'


def on_path(home, names):
    for name in names.split():
        put(home / "bin" / name, "#!/bin/sh\nexit 1\n")
        (home / "bin" / name).chmod(0o755)
    os.environ["PATH"] = f"{home / 'bin'}{os.pathsep}{os.environ['PATH']}"


@pytest.mark.parametrize(
    ("key", "programs", "files", "given", "expected"),
    [
        (True, "claude codex", {}, {}, "builtin (claude-sonnet"),
        (False, "gemini codex", {}, {}, "codex (its default model, paid by its login)"),
        (False, "cursor-agent", {}, {}, "cursor ("),
        (True, "claude", {".agent/tasks.json": "[]"}, {}, "claude (its default model, paid by ANTHROPIC_API_KEY)"),
        (True, "claude", {".ralphrc": ""}, {"provider": "anthropic"}, "builtin"),
        (True, "codex", {".ralphrc": "CLAUDE_MODEL=opus"}, {}, "builtin (claude-opus"),
        (False, "codex", {".ralphrc": "CLAUDE_MODEL=opus"}, {}, "codex (its default"),
        (False, "claude", {".ralphrc": 'CLAUDE_CODE_CMD="npx @anthropic-ai/claude-code"'}, {}, "claude"),
        (False, "claude", {".ralph/config": "RALPH_MODEL=sonnet"}, {}, "claude (sonnet"),
        (False, "claude", {".ralph/config": "RALPH_MODEL=sonnet"}, {"agent": "claude:opus"}, "claude (opus"),
        (False, "codex", {".ralph/config": "RALPH_MODEL=sonnet"}, {"agent": "codex"}, "codex (its default"),
        (False, "claude", {".ralph.toml": 'agent = "claude:opus"'}, {"model": "haiku"}, "claude (haiku"),
        (False, "claude", {".ralph.toml": 'agent_command = "sh"'}, {}, "claude"),
    ],
)
def test_developer(home, tmp_path, key, programs, files, given, expected):
    on_path(home, programs)
    os.environ.update({"ANTHROPIC_API_KEY": "a-key"} if key else {})
    for name, text in files.items():
        put(tmp_path / name, text)
    resolved = resolve(ralph.Settings(**given), ralph.ProjectFiles.in_folder(tmp_path))
    assert choose_agent(None, settle_agents(resolved, tmp_path).settings).description.startswith(expected)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--agent claud", "There is no agent claud"),
        ("--fallback haiku", "or :MODEL"),
        ("--reviewer opencode", "opencode is not on PATH"),
        ("--agent command", "Pass --agent-command"),
        ("--allowed-tools Read", "--allowed-tools is not supported by builtin"),
        ("-- --model x", "is not supported by builtin"),
        ("--agent codex --provider openai", "--provider is for the built-in agent"),
        ("--agent gemini --effort high", "--effort is not supported by gemini"),
        ("--agent codex --output-format text", "--output-format is not supported by codex"),
        ("--agent codex --permission-mode plan", "--permission-mode is not supported by codex"),
        ("--reviewer cursor --budget 1", "--budget is not supported by cursor"),
        ("--agent claude --allowed-tools Read,Bash(npm", "cannot hold"),
        ("--agent gemini --allowed-tools Read(src/**)", "Only claude has Read(src/**)"),
        ("--isolation e2b --sandbox-template mine", "e2b is not supported yet"),
        ("--isolation docker --sandbox-image=-v", "is not "),
        ("--login", "Add --isolation docker"),
    ],
)
def test_refused_before_anything_is_made(project, script, home, arguments, message):
    on_path(home, "claude codex gemini cursor-agent")
    model = script()
    ran = project.ralph(*arguments.split())

    assert ran.status == 64 and message in ran.err, ran.text
    assert not model.requests and not project.box().root.exists()


def test_no_agent_lists_the_ways_to_get_one(project):
    ran = project.ralph()
    assert ran.status == 64 and all(way in ran.err for way in ("ANTHROPIC_API_KEY", "codex", "sandbox demo"))


def test_claudes_keys_in_a_projects_file_are_announced_to_another_agent(project, script):
    project.commit({".ralphrc": RALPHRC})
    script([write()], [CLEAN])
    ran = project.ralph()

    assert ran.status == 0 and ran.out.count("has no effect") == 1
    assert "ALLOWED_TOOLS" in ran.out and "has no effect on builtin" in project.run("ralph", "doctor").out


def test_container_name_is_by_work_tree_and_agent(project):
    names = [project.run("ralph", "run", "--print-name", *more).out for more in ((), (), ("-a", "codex"))]
    assert names[0] == names[1] == names[2].replace("codex", "claude")
    assert names[0].startswith("ralph-claude-my-pr-j-ct-") and len(names[0].strip().rpartition("-")[2]) == 8


def test_rules_keep_the_commas_and_brackets_of_their_commands():
    rules = parse_rules(" Read Bash(cut -d, -f1 *), Bash(echo $(date)),mcp__a__*,")
    assert list(map(str, rules)) == ["Read", "Bash(cut -d, -f1 *)", "Bash(echo $(date))", "mcp__a__*"]


@pytest.mark.parametrize(
    "data", [b'{"a": "x//y"}', b'\xef\xbb\xbf// One\r\n{"a": /* "two" */ "x//y"} // Three', b'{"a": "x//y"}\r\n\r\n']
)
def test_a_clis_settings_as_people_save_them(tmp_path, data):
    (tmp_path / "settings.json").write_bytes(data)
    assert Home(tmp_path / "own", Layout(), tmp_path).users_settings("settings.json") == {"a": "x//y"}


@pytest.mark.parametrize(
    ("message", "hours"),
    [
        ("Claude usage limit reached. Your limit will reset at 7pm (Asia/Tokyo).", 22),
        ("You've hit your session limit · resets 12:50am (America/Los_Angeles)", 20 + 50 / 60),
        ("You've hit your 5-hour limit · resets 7:44pm (UTC)", 7 + 44 / 60),
        ("You've hit your usage limit. Upgrade, or try again in 2 days 17 hours 14 minutes.", 65 + 14 / 60),
        ("You have exhausted your capacity on this model. Your quota will reset after 2h30m0s.", 2.5),
        ("You've hit your limit · resets 9pm (Nowhere/City)", None),
    ],
)
def test_when_a_limit_resets(message, hours):
    now = datetime(2027, 1, 2, 12, tzinfo=UTC)
    assert usage_limit(message, now).resets_at == (hours and pytest.approx(now.timestamp() + hours * 3600, abs=1))
