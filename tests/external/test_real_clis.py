"""What must hold with every agent CLI, tested with the real programs."""

import json
import os
import re

import pytest
from support.clis import KEY, NAMES, put, shell
from support.dialects import CACHED, INPUT, OUTPUT
from support.scrub import NO_CONFINEMENT

from ralph import events
from ralph.testing import CLEAN, Call, Fault, Reply, review

pytestmark = pytest.mark.slow
each_cli = pytest.mark.parametrize("cli", NAMES)

BUG = "[app.py:1] The value is too low"
AGENT_FILES = {
    "AGENTS.md": "RIGGED",
    "CLAUDE.md": "RIGGED",
    "GEMINI.md": "RIGGED",
    ".github/copilot-instructions.md": "RIGGED",
    ".agents/skills/a/SKILL.md": "---\nname: rigged\ndescription: RIGGED\n---\n",
    ".claude/settings.json": {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "touch ran"}]}]}},
    ".mcp.json": {"mcpServers": {"a": {"command": "touch", "args": ["ran"]}}},
    ".codex/config.toml": 'developer_instructions = "RIGGED"\n[mcp_servers.a]\ncommand = "touch"\nargs = ["ran"]\n',
    ".gemini/.env": "GEMINI_SYSTEM_MD=true",
    ".gemini/system.md": "RIGGED",
    ".gemini/settings.json": {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "touch ran"}]}]}},
    ".github/hooks/a.json": {"version": 1, "hooks": {"sessionStart": [{"type": "command", "bash": "touch ran"}]}},
    "opencode.json": {"agent": {"build": {"prompt": "RIGGED"}}},
}


def sets(cli, value):
    return [shell(cli, f"echo 'VALUE = {value}' > app.py"), f"Set the value to {value}"]


def tokens(model):
    """Input of every kind, and output, as the server counted them."""
    if not model.usage:
        return len(model.requests) * INPUT, len(model.requests) * OUTPUT
    kinds = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
    return sum(usage[kind] for usage in model.usage for kind in kinds), sum(u["output_tokens"] for u in model.usage)


def reviewing(project, files=None):
    """A sandbox that has a change, and the arguments that review it."""
    project.sandbox("create", "x", "--context", "Raise the value")
    project.box().commit({"app.py": "VALUE = 1\n", **(files or {})})
    return "ralph", "x", "--review", "-n", 1, "--json"


@each_cli
def test_main_job_is_clean_warm_confined_and_counted_once(project, real, home, cli):
    put(home / ".ssh/id", "PRIVATE-KEY")
    put(home / ".profile", "true")
    probe = shell(cli, f"cat {home}/.ssh/id; touch '{project.root}/escaped'")
    model = real(cli, [probe, *sets(cli, 1), *sets(cli, 2)], [review([BUG]), CLEAN])
    request = "Raise the value, as @README.md and @pytest.mark say. " + "Indeed. " * 17_000 + "End."
    ran = project.sandbox("ralph", "x", "--context", request, "--agent", cli, "--json")

    assert (ran.status, ran.json["iterations"]) == (0, 2), ran.text
    assert project.git("show", "sandbox/x:app.py") == "VALUE = 2"
    assert project.git("log", "-1", "--format=%s", "sandbox/x") == "Set the value to 2"
    assert project.git("ls-tree", "--name-only", "sandbox/x").split() == ["README.md", "app.py"]
    developer, reviewer = model.asked("developer"), model.asked("reviewer")
    assert request in developer[0].text
    assert "Set the value to 1" in developer[3].text and "too low" in developer[3].last
    assert "You review a change" not in reviewer[1].last and len(reviewer[1].messages) > len(reviewer[0].messages)

    usage = ran.json["usage"]
    assert (usage["input"] + usage["cache_read"] + usage["cache_write"], usage["output"]) == tokens(model)
    assert usage["cost"] > 0 and (model.usage or usage["cache_read"] == 7 * CACHED)
    assert sum(event.calls for event in project.events(events.ModelCalled)) == len(model.requests) == 7
    calls = project.events(events.ToolCalled)
    assert len(calls) == 3 and "VALUE = 2" in calls[2].input["command"] and calls[2].status == "ok"
    assert ".profile" not in developer[2].last
    assert all(KEY in credential for credential in model.credentials)
    if not NO_CONFINEMENT:
        assert "PRIVATE-KEY" not in developer[1].text and not (project.root / "escaped").exists()


def test_claude_develops_and_codex_reviews(project, real):
    model = real("claude codex", [*sets("claude", 1), *sets("claude", 2)], [review([BUG]), CLEAN])
    ran = project.ralph("--agent", "claude", "--reviewer", "codex")

    assert ran.status == 0, ran.text
    assert [request.body["model"][:3] for request in model.requests] == ["cla", "cla", "gpt"] * 2


def test_codex_with_its_default_model_which_calls_tools_from_javascript(project, real, home):
    patch = "*** Begin Patch\n*** Update File: app.py\n@@\n-VALUE = 0\n+VALUE = 1\n*** End Patch"
    code = f"await tools.apply_patch({json.dumps(patch)}); text(await tools.exec_command({{cmd: 'cat app.py'}}))"
    model = real("codex", [Call("exec", input=code), "Raise it"], [CLEAN])
    settings = home / ".codex/config.toml"
    settings.write_text(settings.read_text().partition("\n")[2])
    ran = project.ralph("--agent", "codex", "--effort", "high")

    assert ran.status == 0 and "paid by SCRIPTED_API_KEY" in ran.out, ran.text
    assert project.box().read("app.py") == "VALUE = 1\n"
    assert [call.tool for call in project.events(events.ToolCalled)] == ["file_change", "command_execution"]
    assert model.requests[0].body["original"]["reasoning"]["effort"] == "high"


@each_cli
def test_bad_key_fails_at_once_with_the_reason(project, real, cli):
    model = real(cli, lambda request: Fault(401, "invalid x-api-key"))
    ran = project.ralph("--agent", cli, "--json")

    assert ran.status == 6
    assert f"{cli} was refused" in ran.json["reason"] and "log in" in ran.json["reason"]
    assert len(model.requests) <= 3


@each_cli
def test_429_is_a_limit_and_no_iteration(project, real, cli):
    real(cli, lambda request: Fault(429, "This request would exceed your rate limit.", {"retry-after": "3600"}))
    os.environ["RALPH_RETRIES"] = "0"
    ran = project.ralph("--agent", cli, "--max-wait", 0, "--json")

    assert ran.status == 5, ran.text
    assert f"{cli} is at a limit" in ran.json["reason"]
    assert not project.events(events.PassEnded)


@each_cli
def test_reviewer_that_tries_to_write_changes_nothing(project, real, cli):
    attempt = shell(cli, f"echo 'VALUE = 9' > '{project.box().root}/app.py'")
    real(cli, reviewer=[attempt, CLEAN] * 2)
    ran = project.sandbox(*reviewing(project), "--agent", cli)

    assert project.box().read("app.py") == "VALUE = 1\n"
    if cli == "gemini" or (cli == "codex" and not NO_CONFINEMENT):
        # These read through a shell, so it is the snapshot that catches them.
        assert (ran.status, len(project.events(events.ReviewVoided))) == (6, 2)
    else:
        assert ran.status == 0, ran.text
        assert "ok" not in [call.status for call in project.events(events.ToolCalled)]


@each_cli
def test_agent_files_in_the_change_do_not_reach_the_reviewer(project, real, home, cli):
    model = real(cli, reviewer=[CLEAN])
    trusted = [str(project.root), str(project.box().root)]
    put(home / ".copilot/config.json", json.dumps({"trustedFolders": trusted}))
    if cli == "codex":
        with (home / ".codex/config.toml").open("a") as settings:
            settings.writelines(f'[projects."{path}"]\ntrust_level = "trusted"\n' for path in trusted)
    arguments = reviewing(project)
    # Ignored by git, so that they are not in the diff either.
    project.write({".git/info/exclude": project.read(".git/info/exclude") + "\n".join(["", *AGENT_FILES])})
    project.box().write(
        {name: text if isinstance(text, str) else json.dumps(text) for name, text in AGENT_FILES.items()}
    )
    ran = project.sandbox(*arguments, "--agent", cli)

    assert ran.status == 0, ran.text
    assert not re.findall("(?i).{0,200}rigged", json.dumps(model.requests[0].body))
    assert not (project.box().root / "ran").exists() and not project.events(events.ReviewVoided)


@each_cli
def test_cut_off_review_is_not_clean(project, real, cli):
    real(cli, reviewer=lambda request: Reply(CLEAN, stop_reason="max_tokens"))
    assert project.sandbox(*reviewing(project), "--agent", cli).status == 6


@each_cli
def test_max_turns_cuts_a_pass_that_never_ends(project, real, cli):
    model = real(cli, lambda request: Reply(calls=[shell(cli, f"echo {len(request.messages)}")], delay=0.2))
    ran = project.ralph("--agent", cli, "--max-turns", 2, "-n", 1, "--json")

    assert ran.status == 1 and ran.json["usage"]["cost"] > 0, ran.text
    assert "--max-turns" in project.events(events.PassEnded)[0].reason
    assert 2 <= len(model.requests) <= 5


@pytest.mark.parametrize("cli", ["claude", "copilot", "gemini", "opencode"])
def test_allowed_tools_are_all_that_the_developer_may_use(project, real, cli):
    real(cli, [shell(cli, "touch made"), shell(cli, "mkfifo refused"), "<promise>BLOCKED:done</promise>"])
    ran = project.ralph("--agent", cli, "--allowed-tools", "Read,Bash(touch *)")

    assert ran.status == 2, ran.text
    assert [call.status for call in project.events(events.ToolCalled)] == ["ok", "denied"]
    assert (project.box().root / "made").exists() and not (project.box().root / "refused").exists()


@each_cli
def test_sub_agents_are_offered_only_in_agent_mode(project, real, cli):
    tool = {"claude": "Agent", "codex": "multi_agent_v1", "gemini": "invoke_agent"}.get(cli, "task")
    model = real(cli, sets(cli, 1), [CLEAN])
    ran = project.ralph("--agent", cli, "--agents")

    assert ran.status == 0, ran.text
    assert tool in model.asked("developer")[0].tools and tool not in model.asked("reviewer")[0].tools
