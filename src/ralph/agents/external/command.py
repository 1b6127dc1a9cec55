"""The user's own command: the prompt on stdin, the answer on stdout."""

from collections.abc import Sequence

from ralph.agents.external.adapter import Adapter, Json
from ralph.errors import AgentFailed
from ralph.text import MAX_TEXT_BYTES


class OwnCommand(Adapter):
    name = program = "command"
    _characters = 0

    @classmethod
    def payer(cls) -> str:
        return "whatever it calls"

    def arguments(self, extra: Sequence[str]) -> list[str]:
        return [*extra]

    def environment(self) -> dict[str, str]:
        brief = self.job.brief
        return {
            "RALPH_PASS_ROLE": brief.role,
            "RALPH_PASS_ACCESS": brief.access,
            "RALPH_PASS_MODEL": self.job.model or "",
        }

    def hear(self, line: str) -> None:
        self._characters += len(line) + 1
        if self._characters > MAX_TEXT_BYTES:
            raise AgentFailed(f"The command printed over {MAX_TEXT_BYTES:,} characters. Send its log to stderr.")
        self.report.say(line + "\n")

    def event(self, event: Json) -> None:
        """It has none."""

    def ended(self, status: int | None) -> None:
        self.report.exited(status)
