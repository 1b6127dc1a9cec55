"""OpenAI's Codex CLI."""

import json
import os
import re
import tomllib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ralph.agents.external.adapter import Adapter, Job, Json, flags
from ralph.agents.external.home import Layout, Tail
from ralph.agents.external.report import REFUSED, Failure, Report
from ralph.agents.prices import priced
from ralph.errors import UsageError
from ralph.journal.events import Usage
from ralph.text import read_text


class Codex(Adapter):
    name = program = "codex"
    layout = Layout(
        ".codex",
        "CODEX_HOME",
        settings=("config.toml", "*.config.toml"),
        logins=("auth.json",),
        reads=("packages",),
        transcript=("sessions", "*.sqlite*"),
    )
    supports = frozenset({"effort", "agents", "max_turns", "budget", "pass_budget"})
    keys = ("CODEX_API_KEY",)
    variables = ("OPENAI_",)
    login = ("login", "--device-auth")

    def __init__(self, job: Job, report: Report) -> None:
        super().__init__(job, report)
        self._transcripts = Tail(job.home, "sessions/*/*/*/*.jsonl")
        self._refusals = 0

    def arguments(self, extra: Sequence[str]) -> list[str]:
        job = self.job
        # Its own sandbox cannot start inside Ralph's: it would then write nothing, and exit 0.
        sandbox = "danger-full-access" if job.confined else "workspace-write" if job.writes else "read-only"
        settings = {
            "approval_policy": "never",
            # The user's profile is hidden, and the system's would reset PATH.
            "allow_login_shell": False if job.confined else None,
            "check_for_update_on_startup": False,
            "model_reasoning_effort": job.settings.effort,
            "project_doc_max_bytes": 0,
            "skills.include_instructions": False,
            "agents.enabled": job.brief.delegates,
            "features.goals": False,
            "features.shell_tool": job.brief.access != "none",
            # It would otherwise fetch a catalogue of plugins into each new folder.
            "features.plugins": False,
        }
        config = [f"--config={key}={json.dumps(value)}" for key, value in settings.items() if value is not None]
        # A worktree inherits the trust that the user gave its repository, and with it the tree's hooks and settings.
        config.append(
            f'--config=projects={{{json.dumps(str(job.root), ensure_ascii=False)}={{trust_level="untrusted"}}}}'
        )
        own = flags({"--sandbox": sandbox, "--model": job.model})
        resume = ["resume", job.session] if job.session else []
        return ["exec", "--json", "--skip-git-repo-check", *config, *own, *extra, *resume, "-"]

    @classmethod
    def payer(cls) -> str:
        chosen, keys = _providers(cls.layout.users())
        return keys.get(chosen) or super().payer()

    def environment(self) -> dict[str, str]:
        keys = {name: os.environ[name] for name in _providers(self.job.home.users)[1].values() if name in os.environ}
        return keys | {"CODEX_HOME": str(self.job.home.folder)}

    def event(self, event: Json) -> None:
        match event:
            case {"type": "thread.started", "thread_id": id}:
                self.report.session = id
            case {"type": "item.completed", "item": {"type": "agent_message", "text": text}}:
                self.report.begin_reply()
                self.report.say(text + "\n")
            case {"type": "item.started" | "item.completed", "item": item}:
                self._tool(item, done=event["type"] == "item.completed")
            case {"type": "error", "message": message}:
                self._retrying(_failure(message))
            case {"type": "turn.completed"}:
                self.report.finish()
            case {"type": "turn.failed", "error": {"message": message}}:
                self.report.fail(_failure(message))

    def _tool(self, item: Json, *, done: bool) -> None:
        if item["type"] in ("error", "reasoning", "todo_list", "agent_message"):
            return
        given: Json = {
            name: item[name] for name in ("command", "query", "server", "tool", "arguments", "prompt") if name in item
        }
        if changes := item.get("changes"):
            given["path"] = ", ".join(change["path"] for change in changes)
        self.report.tool_started(item["id"], item["type"], given)
        if done:
            failed = item.get("status") in ("failed", "declined")
            error = (item.get("aggregated_output") or item["status"]) if failed else None
            self.report.tool_ended(item["id"], error, denied=item.get("status") == "declined")

    def _retrying(self, failure: Failure) -> None:
        """It would wait out any retry-after without saying how long that is."""
        self._refusals += failure.status in REFUSED
        if failure.status == 429 or self._refusals > 1:
            raise failure

    def poll(self) -> None:
        """Its events name no model and count tokens only at the end. Its transcript has each call."""
        for line in self._transcripts:
            with suppress(ValueError, LookupError, TypeError):
                if '"token_usage_record"' in line and (record := json.loads(line))["type"] == "token_usage_record":
                    model, tokens = record["payload"]["model"], record["payload"]["usage"]
                    read, written = tokens["cached_input_tokens"], tokens.get("cache_write_input_tokens", 0)
                    usage = Usage(tokens["input_tokens"] - read - written, tokens["output_tokens"], read, written)
                    self.report.called(model, priced(usage, model, None))

    def ended(self, status: int | None) -> None:
        self.poll()


def _providers(folder: Path) -> tuple[str, dict[str, str]]:
    """The one that the user's settings choose, and the variable with each one's key. Codex reports a broken file."""
    with suppress(UsageError, ValueError, AttributeError):
        config = tomllib.loads(read_text(folder / "config.toml"))
        providers = config.get("model_providers", {})
        return config.get("model_provider", ""), {name: each.get("env_key", "") for name, each in providers.items()}
    return "", {}


def _failure(message: str) -> Failure:
    status = re.search(r"status:? (\d{3})\b", message)
    return Failure(re.sub(r"^Reconnecting\S* \d+/\d+ \((.*)\)$", r"\1", message), int(status[1]) if status else None)
