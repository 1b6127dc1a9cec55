"""Reading claude's stream-json."""

import time
from dataclasses import replace
from typing import Any

from ralph.agents.external.adapter import Json
from ralph.agents.external.report import OUTPUT_LIMIT, REFUSED, Failure, Report
from ralph.agents.prices import priced
from ralph.journal.events import Usage

_CUTS = {
    "max_turns": "It used its --max-turns.",
    "budget_exhausted": "It spent its budget.",
    "max_tokens": OUTPUT_LIMIT,
}
_LONG_WAIT_MS = 120_000


class ClaudeEvents:
    def __init__(self, report: Report) -> None:
        self.report = report
        self._message: Json = {}
        self._stop: str | None = None
        self._in_pieces = False
        self._denied: set[str] = set()
        self._helpers_messages: set[str] = set()
        self._resets_at: float | None = None

    def hear(self, event: Json) -> None:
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
        self.report.settle({model: _total(used) for model, used in by_model.items()})
        if cut := _CUTS.get(event.get("terminal_reason", "")) or _CUTS.get(event.get("stop_reason", "")):
            self.report.cut(cut)
        elif event["is_error"] or event["subtype"] != "success" or event.get("stop_reason") == "refusal":
            said = event.get("result") or " ".join(event.get("errors", ())) or event["subtype"]
            self.report.fail(Failure(said, event.get("api_error_status"), self._resets_at))
        else:
            self.report.finish(None if self._in_pieces else event["result"])


def _total(used: Json) -> Usage:
    tokens = (used[f"{kind}Tokens"] for kind in ("input", "output", "cacheReadInput", "cacheCreationInput"))
    return replace(Usage(*tokens), cost=used["costUSD"])


def _usage(model: str, tokens: Json) -> Usage:
    kinds = ("input", "output", "cache_read_input", "cache_creation_input")
    hour_writes = (tokens.get("cache_creation") or {}).get("ephemeral_1h_input_tokens", 0)
    usage = priced(Usage(*(tokens.get(f"{kind}_tokens") or 0 for kind in kinds)), model, None, hour_writes=hour_writes)
    # An estimate for the guards. The result has claude's own figure.
    return replace(usage, cost=usage.cost or 0)
