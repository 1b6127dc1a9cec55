"""Cursor's CLI. It talks only to Cursor's servers, so this follows its documentation and has not run against it."""

from collections.abc import Sequence
from pathlib import Path

from ralph.agents.external.adapter import Adapter, Json, flags, xdg
from ralph.agents.external.home import Layout
from ralph.agents.external.report import Failure


class Cursor(Adapter):
    name = "cursor"
    program = "cursor-agent"
    layout = Layout(".cursor", "CURSOR_CONFIG_DIR", settings=("cli-config.json",), transcript=("chats",))
    keys = ("CURSOR_API_KEY",)
    login = ("login",)
    obeys_its_folder = True

    def arguments(self, extra: Sequence[str]) -> list[str]:
        job = self.job
        own = {
            "--model": job.model,
            "--resume": job.session,
            "--mode": None if job.writes else "ask",
            "--sandbox": "disabled" if job.confined else None,
        }
        force = ["--force"] if job.writes else []
        return ["--print", "--output-format=stream-json", "--trust", *force, *flags(own), *extra]

    def reads(self) -> list[Path]:
        return [xdg("config") / "cursor/auth.json"]

    def environment(self) -> dict[str, str]:
        return dict.fromkeys(("CURSOR_CONFIG_DIR", "CURSOR_DATA_DIR"), str(self.job.home.folder))

    def event(self, event: Json) -> None:
        self.report.session = event.get("session_id", self.report.session)
        match event:
            case {"type": "assistant", "message": {"content": blocks}}:
                self.report.say("".join(block.get("text", "") for block in blocks) + "\n")
            case {"type": "tool_call", "call_id": id, "tool_call": call}:
                name = next((key for key in call if key.endswith("ToolCall")), "function")
                self.report.tool_started(id, name.removesuffix("ToolCall"), call[name].get("args", {}))
                if event["subtype"] == "completed":
                    result = call[name].get("result", {"success": {}})
                    self.report.tool_ended(
                        id, None if "success" in result else str(result), denied="rejected" in result
                    )
            case {"type": "result", "subtype": "success", "is_error": False}:
                # Its `result` joins all that it said in the pass, where the answer is only the end.
                self.report.finish()
            case {"type": "result"}:
                self.report.fail(Failure(str(event.get("result") or event.get("subtype"))))
