"""What one start of a CLI has said so far, in terms that all of them share. It goes to the journal as it comes."""

import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from ralph.agents.calls import shortened
from ralph.agents.seam import Answer, Brief
from ralph.journal.events import Event, ModelCalled, TextStreamed, ToolCalled, ToolStarted, Usage
from ralph.secrets import Secrets
from ralph.text import one_line
from ralph.workspace.confinement import looks_denied

REFUSED = (401, 403)
OUTPUT_LIMIT = "Its answer hit the output limit."


@dataclass
class Failure(Exception):
    """A failed model call. An adapter raises it to end a CLI that would wait or retry in vain."""

    message: str
    status: int | None = None
    """HTTP's."""
    resets_at: float | None = None


class Report:
    def __init__(self, brief: Brief, record: Callable[[Event], object], secrets: Secrets) -> None:
        self._brief = brief
        self._record = record
        self._secrets = secrets
        self._running: dict[str, tuple[float, ToolCalled]] = {}
        self._counted: dict[str, Usage] = {}
        self._text: list[str] = []
        self.session: str | None = None
        self.totals: dict[str, Usage] = {}
        """By model, for a CLI whose counts go on across resumes. They are kept with the session."""
        self.replied = False
        """The model has answered, so the conversation holds the prompt."""
        self.continues = False
        """A tool has ended, so another model call is due."""
        self.context_tokens = 0
        self.answer: Answer | None = None
        self.failure: Failure | None = None
        self.strays: deque[str] = deque(maxlen=5)

    def stray(self, line: str) -> None:
        self.strays.append(one_line(self._secrets.redact(line), 300))

    def begin_reply(self) -> None:
        self.replied, self.continues, self.answer, self._text = True, False, None, []

    def say(self, text: str) -> None:
        self.replied, self.continues = True, False
        self._text.append(text)
        self._record(TextStreamed(self._brief.role, text))

    def tool_started(self, id: str, tool: str, arguments: object) -> None:
        given: dict[str, Any] = arguments if isinstance(arguments, dict) else {"input": arguments}
        call = ToolCalled(self._brief.id, self._brief.role, tool, shortened(given, self._secrets))
        self.begin_reply()
        if id not in self._running:
            self._running[id] = time.monotonic(), call
            self._record(ToolStarted(call.role, call.tool, call.input))

    def tool_ended(self, id: str, error: str | None = None, *, denied: bool = False) -> None:
        if id not in self._running:
            return
        began, call = self._running.pop(id)
        if error is not None:
            reason = one_line(self._secrets.redact(error).strip().rpartition("\n")[2], 300)
            call = replace(call, status="denied" if denied or looks_denied(error) else "error", reason=reason)
        self._record(replace(call, seconds=time.monotonic() - began))
        self.continues = True

    def called(self, model: str, usage: Usage, calls: int = 1) -> None:
        self.replied = True
        self.context_tokens = (usage.tokens if calls == 1 else 0) or self.context_tokens
        self._counted[model] = self._counted.get(model, Usage()) + usage
        self._record(ModelCalled(self._brief.id, self._brief.role, model, usage, calls))

    def settle(self, totals: dict[str, Usage]) -> None:
        """The CLI's own count for this start, by model. What `called` has not covered is added."""
        counted = dict(self._counted)
        if totals and not counted.keys() <= totals.keys():
            # A provider may answer under another name than it was asked by, such as one with a date.
            model = next(iter(counted))
            totals, counted = {model: sum(totals.values(), Usage())}, {model: sum(counted.values(), Usage())}
        for model, total in totals.items():
            rest = less(total, counted.get(model, Usage()))
            if rest.tokens or (rest.cost and abs(rest.cost) > 1e-9):
                self.called(model, rest, calls=0)

    def finish(self, text: str | None = None) -> None:
        """By default the answer is what the model has said since its last tool call."""
        self.answer, self.failure = Answer("".join(self._text).strip() if text is None else text), None

    def exited(self, status: int | None) -> None:
        """For a CLI without events, whose output is its answer."""
        if status == 0:
            self.finish()
        elif self._text:
            self.stray("".join(self._text)[-300:])

    def cut(self, reason: str) -> None:
        self.answer = Answer("", "cut", reason)

    def fail(self, failure: Failure) -> None:
        self.answer, self.failure = None, failure

    def close(self, model: str) -> None:
        for _, call in self._running.values():
            self._record(replace(call, status="interrupted"))
        if self.replied and not any(usage.tokens for usage in self._counted.values()):
            self.called(model, Usage(cost=None), calls=0 if self._counted else 1)


def less(total: Usage, part: Usage) -> Usage:
    return Usage(
        max(total.input - part.input, 0),
        max(total.output - part.output, 0),
        max(total.cache_read - part.cache_read, 0),
        max(total.cache_write - part.cache_write, 0),
        None if total.cost is None else total.cost - (part.cost or 0),
    )
