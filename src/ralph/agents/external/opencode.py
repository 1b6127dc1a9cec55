"""opencode."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

from ralph.agents.external.adapter import Adapter, Job, Json, flags, xdg
from ralph.agents.external.allowed import Toolset
from ralph.agents.external.home import Layout, Tail
from ralph.agents.external.report import OUTPUT_LIMIT, Failure, Report
from ralph.agents.limits import usage_limit
from ralph.journal.events import Usage

NAMES = {"Read": "read", "Grep": "grep", "Glob": "glob", "Edit": "edit", "Write": "edit", "Bash": "bash"}
NAMES |= {"WebFetch": "webfetch", "WebSearch": "websearch"}
_PROVIDERS = ("OPENCODE", "ANTHROPIC", "OPENAI", "OPENROUTER", "DEEPSEEK", "GEMINI", "GOOGLE_GENERATIVE_AI")
_STATE = ".local/state"
_SWITCHES = ("PROJECT_CONFIG", "EXTERNAL_SKILLS", "CLAUDE_CODE", "AUTOUPDATE", "LSP_DOWNLOAD")
_STREAM_ERROR = re.compile(r'message="stream error".* error\.error="(?:\w+: )?(.*)"')
_RATE_LIMIT = re.compile(r"(?i)rate.?limit|too many requests|quota")


class Opencode(Adapter):
    name = program = "opencode"
    layout = Layout(
        ".local/share/opencode", "XDG_DATA_HOME", "opencode", logins=("auth.json",), transcript=("opencode*.db*",)
    )
    supports = frozenset({"effort", "agents", "allowed_tools", "max_turns", "budget", "pass_budget"})
    toolset = Toolset(NAMES)
    keys = tuple(f"{provider}_API_KEY" for provider in _PROVIDERS)
    variables = ("OPENCODE_", "ANTHROPIC_BASE_URL", "OPENAI_BASE_URL")
    login = ("auth", "login")
    unpacks = True

    def __init__(self, job: Job, report: Report) -> None:
        super().__init__(job, report)
        self._log = Tail(job.home, "log/*.log")

    @classmethod
    def payer(cls) -> str:
        return "its provider's key or login"

    def arguments(self, extra: Sequence[str]) -> list[str]:
        job = self.job
        # Without a model in its settings, it takes the one that the user last picked.
        if job.on_host and (picked := xdg("state") / "opencode/model.json").is_file():
            job.home.write(str(job.home.root / _STATE / "opencode/model.json"), picked.read_bytes())
        own = flags({"--model": job.model, "--variant": job.settings.effort, "--session": job.session})
        # A title spares the model call that would write one.
        return ["run", "--format=json", f"--title={job.brief.role}", *own, *extra]

    def reads(self) -> list[Path]:
        return [*super().reads(), xdg("config") / self.name]

    def environment(self) -> dict[str, str]:
        return {f"OPENCODE_DISABLE_{switch}": "1" for switch in _SWITCHES} | {
            "OPENCODE_PERMISSION": json.dumps(self._permissions()),
            "XDG_DATA_HOME": str(self.job.home.folder.parent),
            "XDG_STATE_HOME": str(self.job.home.root / _STATE),
        }

    def _permissions(self) -> Json:
        """The last match wins. Nothing is left at "ask", which would end the run as if it were done."""
        job, commands = self.job, {}
        allowed: Json = {"*": "deny", "external_directory": "allow"} | (
            {"task": "allow"} if job.brief.delegates else {}
        )
        for rule in self.rules():
            if rule.tool == "bash":
                commands[(rule.pattern or "*").replace(":*", " *")] = "allow"
            else:
                allowed[rule.tool] = "allow"
        return allowed | ({"bash": commands} if commands else {})

    def event(self, event: Json) -> None:
        self.report.session = event.get("sessionID", self.report.session)
        match event:
            case {"type": "step_start"}:
                self.report.begin_reply()
            case {"type": "text", "part": {"text": text}}:
                self.report.say(text + "\n")
            case {"type": "tool_use", "part": part}:
                self._tool(part["callID"], part["tool"], part["state"])
            case {"type": "step_finish", "part": part}:
                self._step(part)
            case {"type": "error", "error": error}:
                data = error.get("data", {})
                self.report.fail(Failure(data.get("message") or error["name"], data.get("statusCode")))

    def _tool(self, id: str, tool: str, state: Json) -> None:
        # A call of a tool that it was not given arrives as a successful call of this one.
        missing = state["input"].get("error") if tool == "invalid" else None
        exited = state.get("output", "") if (state.get("metadata") or {}).get("exit") else None
        error = missing or state.get("error") or exited
        self.report.tool_started(id, state["input"].get("tool", tool) if missing else tool, state["input"])
        self.report.tool_ended(id, error, denied=bool(missing) or "prevents you from" in state.get("error", ""))

    def _step(self, step: Json) -> None:
        tokens, cache = step["tokens"], step["tokens"]["cache"]
        usage = Usage(
            tokens["input"], tokens["output"] + tokens["reasoning"], cache["read"], cache["write"], step["cost"]
        )
        self.report.called(self.job.model or self.name, usage)
        self.report.continues = step["reason"] == "tool-calls"
        if step["reason"] == "stop":
            self.report.finish()
        elif step["reason"] == "length":
            self.report.cut(OUTPUT_LIMIT)

    def poll(self) -> None:
        """It waits out a limit in silence, and only its log says so."""
        for line in self._log:
            if (error := _STREAM_ERROR.search(line)) and (_RATE_LIMIT.search(error[1]) or usage_limit(error[1])):
                raise Failure(error[1], 429)
