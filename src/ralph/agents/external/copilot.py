"""GitHub Copilot CLI."""

import json
from collections.abc import Sequence
from contextlib import suppress
from uuid import uuid4

from ralph.agents.external.adapter import Adapter, Json, flags
from ralph.agents.external.allowed import Toolset
from ralph.agents.external.home import Layout
from ralph.agents.external.report import OUTPUT_LIMIT, Failure, less
from ralph.agents.prices import priced
from ralph.journal.events import Usage

# Some of its models get other tools for the same job.
NAMES = {"Read": "view", "Grep": "grep,rg", "Glob": "glob", "Edit": "edit,apply_patch", "Write": "create,apply_patch"}
NAMES |= {"Bash": "bash,read_bash,stop_bash", "WebFetch": "web_fetch"}
_SWITCHES = ("--no-custom-instructions", "--no-auto-update", "--no-ask-user", "--disable-builtin-mcps")
_USAGE = "usage.json"


class Copilot(Adapter):
    name = program = "copilot"
    layout = Layout(".copilot", "COPILOT_HOME", transcript=("session-state",))
    supports = frozenset({"effort", "agents", "allowed_tools", "max_turns", "budget"})
    toolset = Toolset(NAMES)
    keys = ("COPILOT_PROVIDER_API_KEY", "COPILOT_GITHUB_TOKEN")
    variables = ("COPILOT_",)
    login = ("login",)
    unpacks = True
    _calls = 0
    """Since the last message. There are several if it had the model go on past the output limit."""
    _whole = True

    def arguments(self, extra: Sequence[str]) -> list[str]:
        job = self.job
        # In a folder that the user trusts it would run the project's hooks.
        for name in ("config.json", "settings.json"):
            settings = job.home.users_settings(name)
            job.home.write(name, json.dumps({k: v for k, v in settings.items() if not k.startswith("trusted")}))
        self.report.session = job.session or str(uuid4())
        own = {
            "--resume" if job.session else "--session-id": self.report.session,
            "--model": job.model,
            "--reasoning-effort": job.settings.effort,
            "--usage-output-file": job.home.folder / _USAGE,
        }
        return ["--output-format=json", *_SWITCHES, *flags(own), *self._tools(), *extra]

    def _tools(self) -> list[str]:
        job, rules = self.job, self.rules()
        names = [rule.tool for rule in rules]
        names += ["task,read_agent"] if job.brief.delegates else []
        shell = [rule for rule in rules if rule.tool == NAMES["Bash"]]
        allowed = ["--allow-all-tools"]
        if shell and all(rule.command for rule in shell):
            patterns = (rule.command + (":*" if str(rule.pattern).endswith("*") else "") for rule in shell)
            allowed = ["--allow-tool=write", "--allow-tool=url", *(f"--allow-tool=shell({p})" for p in patterns)]
        paths = ["--allow-all-paths", "--allow-all-urls"] if job.confined else []
        return [f"--available-tools={','.join(names) or 'none'}", *allowed, *paths]

    def environment(self) -> dict[str, str]:
        return {"COPILOT_HOME": str(self.job.home.folder), "COPILOT_ALLOW_ALL": ""}

    def event(self, event: Json) -> None:
        data = event.get("data", {})
        match event["type"]:
            case "model.call_finished" if data["outcome"] == "success" and not event.get("agentId"):
                self._calls += 1
            case "assistant.message":
                # Counted as they come, for --max-turns. The tokens are written when it exits.
                self.report.called(data.get("model") or self.name, Usage())
                self._whole, self._calls = self._calls <= 1, 0
                if not (data.get("parentToolCallId") or event.get("agentId")):
                    self.report.begin_reply()
                    self.report.say(data["content"] + "\n")
            case "tool.execution_start":
                self.report.tool_started(data["toolCallId"], data["toolName"], data.get("arguments", {}))
            case "tool.execution_complete":
                self._tool_ended(data)
            case "session.error":
                self.report.fail(Failure(data["message"], data.get("statusCode")))
            case "result" if not self._whole:
                self.report.cut(OUTPUT_LIMIT)
            case "result" if event["exitCode"] == 0 and not self.report.failure:
                self.report.finish()

    def _tool_ended(self, data: Json) -> None:
        error = data.get("error", {})
        exited = data["result"]["content"] if data.get("shellExecution", {}).get("exitCode") else None
        missing = error.get("message", "").startswith("Tool '")
        denied = missing or error.get("code") == "denied"
        self.report.tool_ended(data["toolCallId"], error.get("message", exited), denied=denied)

    def ended(self, status: int | None) -> None:
        with suppress(ValueError, LookupError, TypeError, AttributeError):
            usage = json.loads(self.job.home.read(_USAGE))
            before = self.report.totals
            after = {model: _tokens(metrics["usage"]) for model, metrics in usage["modelMetrics"].items()}
            self.report.totals = before | after
            self.report.settle({m: priced(less(total, before.get(m, Usage())), m, None) for m, total in after.items()})
            self.report.context_tokens = usage["lastCallInputTokens"] + usage["lastCallOutputTokens"]


def _tokens(used: Json) -> Usage:
    read, written = used["cacheReadTokens"], used["cacheWriteTokens"]
    return Usage(used["inputTokens"] - read - written, used["outputTokens"], read, written)
