"""Claude Code."""

import json
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ralph.agents.external.adapter import Adapter, Job, Json, flags
from ralph.agents.external.allowed import Rule, parse_rules
from ralph.agents.external.claude_login import carry_account, keychain_login
from ralph.agents.external.home import Layout
from ralph.agents.external.report import OUTPUT_LIMIT, REFUSED, Failure, Report
from ralph.agents.prices import priced
from ralph.journal.events import Usage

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
_CUTS = {
    "max_turns": "It used its --max-turns.",
    "budget_exhausted": "It spent its budget.",
    "max_tokens": OUTPUT_LIMIT,
}
_LONG_WAIT_MS = 120_000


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
        self._as_text = job.settings.output_format == "text"
        self._message: Json = {}
        self._stop: str | None = None
        self._in_pieces = False
        self._denied: set[str] = set()
        self._helpers_messages: set[str] = set()
        self._resets_at: float | None = None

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
            return {"--tools": ",".join(TOOLS[job.brief.access]), "--permission-mode": "dontAsk"}
        rules = parse_rules(settings.allowed_tools or ",".join(TOOLS["write"]))
        rules += [Rule("Agent")] if job.brief.delegates else []
        # A mode that asks before some things would have nothing left to ask about.
        allows = settings.allowed_tools or settings.permission_mode in (None, "dontAsk")
        plain = (rule for rule in settings.blocked_commands if rule.replace(" ", "").isalnum())
        return {
            "--tools": ",".join(dict.fromkeys(rule.tool for rule in rules)),
            "--allowedTools": ",".join(map(str, rules)) if allows else None,
            "--disallowedTools": ",".join(f"Bash({rule} *)" for rule in plain) or None,
            "--permission-mode": settings.permission_mode or "dontAsk",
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
        self.report.session = event.get("session_id", self.report.session)
        match event:
            case {"type": "stream_event", "event": streamed} if not event.get("parent_tool_use_id"):
                self._streamed(streamed)
            case {"type": "assistant" | "user", "message": {"content": list(blocks)} as message}:
                if event.get("parent_tool_use_id") and "usage" in message:
                    self._helper_replied(message)
                for block in blocks:
                    self._block(block)
            case {"type": "system", "subtype": "permission_denied", "tool_use_id": id}:
                self._denied.add(id)
            case {"type": "system", "subtype": "api_retry"}:
                self._retrying(event)
            case {"type": "rate_limit_event", "rate_limit_info": info}:
                self._resets_at = info.get("resetsAt") if info["status"] == "rejected" else None
            case {"type": "result"}:
                self._result(event)

    def _streamed(self, event: Json) -> None:
        """Only here is a call's output counted: `assistant` events repeat the count from its start."""
        match event:
            case {"type": "message_start", "message": message}:
                self._message = message
                # Past the output limit it has the model go on, and its result holds only the last piece.
                self._in_pieces = self._stop == "max_tokens"
                if not self._in_pieces:
                    self.report.begin_reply()
            case {"type": "content_block_delta", "delta": {"text": text}}:
                self.report.say(text)
            case {"type": "message_delta", "usage": usage, "delta": delta}:
                self._stop = delta.get("stop_reason")
                known = {name: tokens for name, tokens in usage.items() if tokens is not None}
                self.report.called(
                    self._message["model"], _usage(self._message["model"], self._message["usage"] | known)
                )

    def _helper_replied(self, message: Json) -> None:
        if message["id"] not in self._helpers_messages:
            self._helpers_messages.add(message["id"])
            self.report.called(message["model"], _usage(message["model"], message["usage"]))

    def _block(self, block: Json) -> None:
        if block["type"] == "tool_use":
            self.report.tool_started(block["id"], block["name"], block["input"])
        elif block["type"] == "tool_result":
            error = str(block.get("content")) if block.get("is_error") else None
            self.report.tool_ended(block["tool_use_id"], error, denied=block["tool_use_id"] in self._denied)

    def _retrying(self, event: Json) -> None:
        status, said = event.get("error_status"), f"HTTP {event.get('error_status')}, {event.get('error')}"
        # The first retry may follow the renewal of a login. The rest would take minutes.
        if status in REFUSED and event["attempt"] > 1:
            raise Failure(said, status)
        if status == 429 and event["retry_delay_ms"] > _LONG_WAIT_MS:
            raise Failure(said, status, time.time() + event["retry_delay_ms"] / 1000)

    def _result(self, event: Json) -> None:
        # `modelUsage` goes on across resumes, in the releases that have both.
        by_model: Any = event.get("model_usage_since_last_result", event.get("modelUsage", {}))
        for model, used in by_model.items():
            tokens = (used[f"{kind}Tokens"] for kind in ("input", "output", "cacheReadInput", "cacheCreationInput"))
            self.report.settle(model.partition("[")[0], replace(Usage(*tokens), cost=used["costUSD"]))
        if cut := _CUTS.get(event.get("terminal_reason", "")) or _CUTS.get(event.get("stop_reason", "")):
            self.report.cut(cut)
        elif event["is_error"] or event["subtype"] != "success" or event.get("stop_reason") == "refusal":
            said = event.get("result") or " ".join(event.get("errors", ())) or event["subtype"]
            self.report.fail(Failure(said, event.get("api_error_status"), self._resets_at))
        else:
            self.report.finish(None if self._in_pieces else event["result"])


def _usage(model: str, tokens: Json) -> Usage:
    kinds = ("input", "output", "cache_read_input", "cache_creation_input")
    hour_writes = (tokens.get("cache_creation") or {}).get("ephemeral_1h_input_tokens", 0)
    usage = priced(Usage(*(tokens.get(f"{kind}_tokens") or 0 for kind in kinds)), model, None, hour_writes=hour_writes)
    # An estimate for the guards. The result has claude's own figure.
    return replace(usage, cost=usage.cost or 0)
