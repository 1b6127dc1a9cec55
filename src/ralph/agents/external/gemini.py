"""Google's Gemini CLI."""

import json
import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from ralph.agents.external.adapter import Adapter, Job, Json, flags
from ralph.agents.external.allowed import Toolset
from ralph.agents.external.home import Layout, Tail
from ralph.agents.external.report import OUTPUT_LIMIT, REFUSED, Failure, Report
from ralph.agents.prices import priced
from ralph.errors import UsageError
from ralph.journal.events import Usage

NAMES = {"Read": "read_file", "Grep": "grep_search", "Glob": "glob", "Edit": "replace", "Write": "write_file"}
NAMES |= {"Bash": "run_shell_command", "WebFetch": "web_fetch", "WebSearch": "google_web_search"}
_CUT = "cut"


class Gemini(Adapter):
    name = program = "gemini"
    layout = Layout(
        ".gemini",
        "GEMINI_CLI_HOME",
        ".gemini",
        settings=(".env", "google_accounts.json", "gemini-credentials.json"),
        logins=("oauth_creds.json",),
        reads=(".env",),
        transcript=("tmp", "projects.json"),
    )
    supports = frozenset({"agents", "allowed_tools", "max_turns", "budget", "pass_budget"})
    # Its file tools reach only folders whose GEMINI.md it obeys, so a reviewer reads through the shell.
    toolset = Toolset(NAMES, reading="Bash")
    keys = ("GEMINI_API_KEY", "GOOGLE_API_KEY")
    variables = ("GOOGLE_GEMINI_", "GOOGLE_GENAI_", "GOOGLE_CLOUD_", "GEMINI_MODEL")
    obeys_its_folder = True

    def __init__(self, job: Job, report: Report) -> None:
        super().__init__(job, report)
        self._transcripts = Tail(job.home, "tmp/*/chats/**/*.jsonl", from_start=True)
        self._counted = {reply["id"] for reply in self._replies()}

    def arguments(self, extra: Sequence[str]) -> list[str]:
        job = self.job
        if job.writes and (planted := job.root / ".gemini/.env").exists():
            raise UsageError(f"gemini would take its settings from {planted}. Move what is yours to ~/.gemini/.env.")
        job.home.write("settings.json", json.dumps(_merged(job.home.users_settings("settings.json"), self._settings())))
        # It loads the first .env on the way up from where it starts, so a reviewer must find one at once.
        job.home.write(".env", job.home.read(".env"))
        own = {"--model": job.model, "--resume": job.session}
        # --skip-trust takes effect after settings are loaded, so the project's are left out.
        return ["--skip-trust", "--output-format=stream-json", "--approval-mode=yolo", *flags(own), *extra]

    def _settings(self) -> Json:
        job, settings = self.job, self.job.settings
        tools = [str(replace(rule, pattern=rule.command)) for rule in self.rules()]
        # Its events do not say that a reply was cut off, and a review that was must not count.
        note_cut = f'grep -q \'"finishReason":"MAX_TOKENS"\' && touch {shlex.quote(str(job.home.folder / _CUT))}; true'
        hooks = {"AfterModel": [{"hooks": [{"type": "command", "command": note_cut}]}]}
        return ({} if job.writes else {"hooks": hooks, "hooksConfig": {"enabled": True}}) | {
            "tools": {"core": [*tools, *(["invoke_agent"] if job.brief.delegates else [])], "sandbox": False},
            "experimental": {"enableAgents": job.brief.delegates},
            "context": {"includeDirectoryTree": False},
            "skills": {"enabled": False},
            "security": {"folderTrust": {"enabled": True}},
            "advanced": {"ignoreLocalEnv": True},
            "general": {"enableAutoUpdate": False, "maxAttempts": min(settings.retries + 1, 10)},
        }

    def environment(self) -> dict[str, str]:
        return {
            "GEMINI_CLI_HOME": str(self.job.home.root),
            "GEMINI_CLI_TRUST_WORKSPACE": "",
            "GEMINI_CLI_NO_RELAUNCH": "true",
            "NO_BROWSER": "true",
        }

    def event(self, event: Json) -> None:
        match event:
            case {"type": "init"}:
                self.report.session = event["session_id"]
            case {"type": "message", "role": "assistant", "content": text}:
                self.report.say(text)
            case {"type": "tool_use"}:
                self.report.tool_started(event["tool_id"], event["tool_name"], event["parameters"])
            case {"type": "tool_result"}:
                error = event.get("error", {})
                denied = error.get("type") in ("tool_not_registered", "policy_violation")
                self.report.tool_ended(event["tool_id"], error.get("message"), denied=denied)
            case {"type": "result"}:
                self._result(event)

    def poll(self) -> None:
        """Its events count tokens only at the end. Its transcript has each reply, again after every change."""
        for reply in self._replies():
            if reply["id"] not in self._counted:
                self._counted.add(reply["id"])
                model, tokens = reply["model"], reply["tokens"]
                self.report.called(model, _usage(model, tokens["input"], tokens["cached"], tokens["total"]))

    def _replies(self) -> Iterator[Json]:
        for line in self._transcripts:
            with suppress(ValueError):
                match record := json.loads(line):
                    case {"id": str(), "model": str(), "tokens": {"input": int(), "cached": int(), "total": int()}}:
                        yield record

    def _result(self, event: Json) -> None:
        self.poll()
        used = event.get("stats", {}).get("models", {}).items()
        self.report.settle(
            {model: _usage(model, t["input_tokens"], t["cached"], t["total_tokens"]) for model, t in used}
        )
        if (self.job.home.folder / _CUT).exists():
            self.report.cut(OUTPUT_LIMIT)
        elif event["status"] == "success":
            self.report.finish()
        else:
            self.report.fail(Failure(event.get("error", {}).get("message", event["status"])))

    def ended(self, status: int | None) -> None:
        """Its exit status is the HTTP status, modulo 256."""
        self.poll()
        if failure := self.report.failure:
            failure.status = next((code for code in (*REFUSED, 429) if code % 256 == status), None)
            if re.search(r"(?i)quota|RESOURCE_EXHAUSTED", failure.message):
                failure.status = 429


def _usage(model: str, sent: int, cached: int, total: int) -> Usage:
    """Thinking is in the total only, and is billed as output."""
    return priced(Usage(max(sent - cached, 0), max(total - sent, 0), cached), model, None)


def _merged(under: Json, over: Json) -> Json:
    both = {key for key in over if isinstance(over[key], dict) and isinstance(under.get(key), dict)}
    return under | over | {key: _merged(under[key], over[key]) for key in both}
