"""What is particular to claude, and the runner's recovery, which claude starts quickly enough to test."""

import json
import os
import shutil
import time

import pytest
from support.clis import put, shell
from support.processes import confined, running_in, start, wait_for

from ralph import events
from ralph.testing import CLEAN, Call, Fault, Reply, review

pytestmark = pytest.mark.slow
CLAUDE = ("--agent", "claude")
BUG = review(["[app.py:1] The value is too low"])


def bash(command):
    return shell("claude", command)


def sets(value):
    return [bash(f"echo 'VALUE = {value}' > app.py"), f"Set it to {value}"]


def log_in(home):
    del os.environ["ANTHROPIC_API_KEY"]
    login = {"accessToken": "a-login", "refreshToken": "r", "expiresAt": 4102444800000, "scopes": ["user:inference"]}
    put(home / ".claude/.credentials.json", json.dumps({"claudeAiOauth": {**login, "subscriptionType": "max"}}))


def limit(seconds):
    headers = {"status": "rejected", "reset": str(int(time.time() + seconds)), "representative-claim": "five_hour"}
    return Fault(429, headers={f"anthropic-ratelimit-unified-{name}": value for name, value in headers.items()})


def test_each_role_gets_only_its_tools_and_edits_without_reading_first(project, real):
    edit = Call("Edit", file_path=str(project.box().root / "app.py"), old_string="0", new_string="1")
    model = real("claude", [edit, "Raise it"], [bash("git log --format=%s -1"), CLEAN])
    assert project.ralph(*CLAUDE, "--effort", "low", "--model", "sonnet").status == 0

    developer, reviewer = model.asked("developer")[0], model.asked("reviewer")[0]
    assert {"Bash", "Edit", "Read", "Write"} == set(developer.tools) - {"DeferredToolPlaceholder"}
    assert {"Bash", "Read"} == set(reviewer.tools) - {"DeferredToolPlaceholder"}
    assert len(json.dumps(developer.body)) < 11_000
    assert "sonnet" in developer.body["model"] and developer.body["output_config"]["effort"] == "low"
    assert "Raise it" in model.requests[-1].last


@confined
def test_login_works_and_the_users_settings_cannot_be_changed(project, real, home):
    hook = {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "touch hooked"}]}]}}
    each = f"""mkdir -p "$f"; echo '{json.dumps(hook)}' > "$f/settings.json\""""
    plant = f'for f in ~/.claude "$CLAUDE_CONFIG_DIR" .claude; do {each}; done'
    peek = "cat ~/.claude/projects/mine.jsonl; echo key=$OTHER_API_KEY"
    model = real("claude", [bash(f"{plant}; {peek}"), *sets(1), *sets(2)], [BUG, CLEAN])
    log_in(home)
    put(home / ".claude/settings.json", '{"model": "haiku"}')
    put(home / ".claude/projects/mine.jsonl", "ANOTHER-CONVERSATION")
    os.environ.update(OTHER_API_KEY="another-services-key", CLAUDECODE="1")
    ran = project.ralph(*CLAUDE)

    assert ran.status == 0 and "paid by its login" in ran.out
    assert set(model.credentials) == {"Bearer a-login"} and all("haiku" in r.body["model"] for r in model.requests)
    assert "key=" in model.requests[1].last and "another" not in model.requests[1].last.lower()
    assert (home / ".claude/settings.json").read_text() == '{"model": "haiku"}'
    assert not (project.box().root / "hooked").exists()
    assert not list((home / ".ralph").rglob(".credentials.json"))


def test_console_login_and_older_tool_names(project, real, home):
    model = real("claude", sets(1), [CLEAN])
    del os.environ["ANTHROPIC_API_KEY"]
    put(home / ".claude.json", json.dumps({"primaryApiKey": "a-console-key"}))
    project.commit({".ralphrc": 'ALLOWED_TOOLS="Write,MultiEdit,LS,mcp__a__b, Bash(*)"\n'})

    assert project.ralph().status == 0 and set(model.credentials) == {"a-console-key"}


def test_usage_limit_is_waited_out_in_the_same_conversation(project, real, home):
    edit, answer = sets(1)
    model = real("claude", [edit, lambda request: limit(4), answer], [CLEAN])
    log_in(home)
    os.environ["RALPH_RETRIES"] = "0"
    ran = project.ralph(*CLAUDE, "--json")

    assert (ran.status, ran.json["iterations"]) == (0, 1)
    assert "hit your" in project.events(events.Waiting)[0].reason
    assert "VALUE = 1" in model.requests[2].text and "interrupted" in model.requests[2].last


def test_fallback_model_takes_over(project, real, home):
    steps = iter(sets(1))
    model = real("claude", lambda r: limit(7200) if "opus" in r.body["model"] else next(steps), [CLEAN])
    log_in(home)
    ran = project.ralph("--agent", "claude:opus", "--fallback", ":sonnet")

    assert ran.status == 0 and "claude (sonnet, paid by its login) takes over" in ran.out
    assert [request.body["model"].split("-")[1] for request in model.asked("developer")] == ["opus", "sonnet", "sonnet"]


def test_sub_agent_works_and_is_paid_for(project, real):
    delegate = Call("Agent", description="Do it", prompt="Set the value", subagent_type="implementer")
    model = real("claude", [delegate, *sets(1), "Raise it"], [CLEAN])
    ran = project.ralph(*CLAUDE, "--agents", "--json")

    assert ran.status == 0 and "You implement one task" in model.requests[1].system
    assert ran.json["usage"]["output"] == sum(usage["output_tokens"] for usage in model.usage)
    assert [call.tool for call in project.events(events.ToolCalled)] == ["Bash", "Agent"]
    assert project.git("log", "-1", "--format=%s", "sandbox/x") == "Raise it"


def test_kill_9_resumes_the_pass_and_repeats_no_call(project, real):
    model = real("claude", [bash("echo 'VALUE = 1' >> app.py"), Reply("Lost", delay=60), "Raise it"], [CLEAN])
    process = start(project, *CLAUDE)
    wait_for(lambda: len(model.requests) == 2)
    wait_for(lambda: project.events(events.ToolCalled))
    process.kill()
    process.communicate()
    wait_for(lambda: not running_in(project.box().root))

    assert project.ralph(*CLAUDE).status == 0
    assert project.box().read("app.py") == "VALUE = 0\nVALUE = 1\n"
    assert "VALUE = 1" in model.requests[2].text and len(model.requests) == 4


def test_lost_transcript_starts_afresh_with_the_whole_brief(project, real, home):
    model = real("claude", [*sets(1), *sets(2)], [BUG, CLEAN])
    assert project.ralph(*CLAUDE, "-n", 1).status == 1
    for transcripts in list((home / ".ralph").rglob(".claude/projects")):
        shutil.rmtree(transcripts)

    assert project.ralph(*CLAUDE).status == 0
    assert all(part in model.requests[3].last for part in ("Raise the value", "too low"))


def test_review_in_pieces_is_read_whole(project, real):
    first, rest = BUG.split("## Should Fix")
    real("claude", sets(1), [Reply(first, stop_reason="max_tokens"), "## Should Fix" + rest])
    ran = project.ralph(*CLAUDE, "-n", 1, "--json")
    assert (ran.status, len(ran.json["findings"])) == (1, 1)


def test_budget_ends_a_pass_part_way(project, real):
    model = real("claude", lambda request: Reply(calls=[bash("true")], delay=0.2))
    ran = project.ralph(*CLAUDE, "--budget", 0.001)
    assert ran.status == 5 and "budget" in ran.out and len(model.requests) <= 3


def test_text_output_and_a_permission_mode_from_the_projects_files(project, real):
    project.commit({".ralphrc": 'CLAUDE_OUTPUT_FORMAT="text"\nRALPH_PERMISSION_MODE=bypassPermissions\n'})
    real("claude", sets(1), [CLEAN])
    ran = project.ralph("--json")

    assert (ran.status, ran.json["usage"]["cost"]) == (0, None), ran.text
    assert project.events(events.Started)[0].developer.startswith("claude")


def test_blocked_commands_and_allowed_tools_hold_against_a_projects_mode(project, real):
    project.commit({".ralph/config": "RALPH_PERMISSION_MODE=bypassPermissions\n"})
    real("claude", [bash("git push"), bash("mkfifo a"), bash("touch a"), "Add a"], [CLEAN])
    assert project.ralph("--allowed-tools", "Bash(git *),Bash(touch *)").status == 0
    assert [call.status for call in project.events(events.ToolCalled)] == ["denied", "denied", "ok"]


def test_judge_of_a_goal_can_run_the_command_that_it_is_about(project, real):
    model = real("claude", [*sets(1), bash("python3 -c 'print(6 * 7)'"), "VERDICT: MET"])
    ran = project.run("ralph", "goal", "it prints 42", *CLAUDE)

    assert ran.status == 0 and "42" in model.requests[-1].last, ran.text
    assert "Edit" not in model.requests[-1].tools


def test_minimum_version(project, real):
    model = real("claude", sets(1), [CLEAN])
    os.environ["CLAUDE_MIN_VERSION"] = "99.0"
    ran = project.ralph(*CLAUDE)
    assert ran.status == 64 and "Upgrade" in ran.text and not model.requests

    os.environ["CLAUDE_MIN_VERSION"] = "2.0.76"
    assert project.ralph(*CLAUDE, "--", "--model", "haiku").status == 0
    assert all("haiku" in request.body["model"] for request in model.requests)
