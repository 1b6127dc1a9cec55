"""Claude Code."""

import json
from collections.abc import Sequence

from ralph.agents.external.adapter import Adapter, Job, Json, flags
from ralph.agents.external.allowed import Rule, parse_rules
from ralph.agents.external.claude_events import ClaudeEvents
from ralph.agents.external.claude_login import carry_account, keychain_login
from ralph.agents.external.home import Layout
from ralph.agents.external.report import Report

# Each definition is paid for in every request. Bash searches too, and Grep's is as long as Bash's and Edit's together.
TOOLS = {"write": ("Bash", "Read", "Edit", "Write"), "read": ("Bash", "Read"), "none": ()}
SWITCHES = {
    "CLAUDECODE": "",
    "CLAUDE_CODE_SIMPLE_SYSTEM_PROMPT": "1",
    "CLAUDE_CODE_DISABLE_GIT_INSTRUCTIONS": "1",
    "CLAUDE_CODE_DISABLE_CLAUDE_MDS": "1",
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "DISABLE_AUTOUPDATER": "1",
}


class Claude(Adapter):
    name = program = "claude"
    layout = Layout(
        ".claude",
        "CLAUDE_CONFIG_DIR",
        settings=("settings.json",),
        logins=(".credentials.json",),
        reads=("settings.json", "hooks", "local"),
        transcript=("projects",),
    )
    supports = frozenset(
        {"effort", "agents", "allowed_tools", "permission_mode", "output_format", "max_turns", "budget", "pass_budget"}
    )
    keys = ("ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY")
    variables = ("ANTHROPIC_", "CLAUDE_CODE_OAUTH_TOKEN", "CLAUDE_CODE_USE_")
    login = ("auth", "login")
    takes_system_prompt = True

    def __init__(self, job: Job, report: Report) -> None:
        super().__init__(job, report)
        self._as_text = job.writes and job.settings.output_format == "text"
        self._events = ClaudeEvents(report)

    def arguments(self, extra: Sequence[str]) -> list[str]:
        job, settings = self.job, self.job.settings
        carry_account(job.home)
        users = (job.home.users if job.on_host else job.home.folder) / "settings.json"
        own = {
            "--output-format": "text" if self._as_text else "stream-json",
            # Only the user's file, which it cannot write. A project's could add hooks, or send the key elsewhere.
            "--setting-sources": "",
            "--settings": users if users.exists() else None,
            "--system-prompt-file": job.home.write("system.md", job.brief.system),
            "--resume": job.session,
            "--model": job.model,
            "--effort": settings.effort,
            "--max-turns": settings.max_turns,
            "--max-budget-usd": settings.pass_budget or None,
            "--agents": self._subagents() if job.brief.delegates else None,
        }
        events = [] if self._as_text else ["--verbose", "--include-partial-messages"]
        return ["-p", *events, "--strict-mcp-config", "--disable-slash-commands", *flags(own | self._tools()), *extra]

    def _tools(self) -> dict[str, str | None]:
        job, settings = self.job, self.job.settings
        if not job.writes:
            # With nothing allowed, it still runs the commands that it knows only read.
            tools, allowed = ",".join(TOOLS[job.brief.access]), "Bash" if job.judges else None
            return {"--tools": tools, "--allowedTools": allowed, "--permission-mode": "dontAsk"}
        rules = parse_rules(settings.allowed_tools or ",".join(TOOLS["write"]))
        rules += [Rule("Agent")] if job.brief.delegates else []
        # A mode that asks before some things would have nothing left to ask about.
        allows = settings.allowed_tools or settings.permission_mode in (None, "dontAsk")
        plain = (rule for rule in settings.blocked_commands if rule.replace(" ", "").isalnum())
        # That mode would void the list's patterns, and a project's file may ask for it.
        mode = (
            None
            if settings.allowed_tools and settings.permission_mode == "bypassPermissions"
            else settings.permission_mode
        )
        return {
            "--tools": ",".join(dict.fromkeys(rule.tool for rule in rules)),
            "--allowedTools": ",".join(map(str, rules)) if allows else None,
            "--disallowedTools": ",".join(f"Bash({rule} *)" for rule in plain) or None,
            "--permission-mode": mode or "dontAsk",
        }

    def _subagents(self) -> str:
        agents = {
            name: {
                "description": f"The {name}.",
                "prompt": prompt,
                "tools": TOOLS["read" if name == "verifier" else "write"],
            }
            for name, prompt in self.job.subagents.items()
        }
        return str(self.job.home.write("agents.json", json.dumps(agents)))

    def environment(self) -> dict[str, str]:
        own = {
            "CLAUDE_CONFIG_DIR": str(self.job.home.folder),
            "CLAUDE_CODE_MAX_RETRIES": str(self.job.settings.retries),
        }
        if self.job.brief.long_waits:
            own["CLAUDE_CODE_PROMPT_CACHE_TTL"] = "1h"
        login = keychain_login(self.keys) if self.job.on_host else {}
        # Without this it refuses bypassPermissions to root.
        return SWITCHES | own | login | ({"IS_SANDBOX": "1"} if self.job.confined else {})

    def hear(self, line: str) -> None:
        if self._as_text:
            self.report.say(line + "\n")
        else:
            super().hear(line)

    def ended(self, status: int | None) -> None:
        if self._as_text:
            self.report.exited(status)

    def event(self, event: Json) -> None:
        self._events.hear(event)
