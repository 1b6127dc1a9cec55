"""Requests to Claude and its replies, through the Anthropic SDK."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from functools import partial
from typing import Any, Literal

import anthropic
import httpx2
from anthropic.types import Message as WireMessage

from ralph.agents.builtin.conversation import Call, Message, Reply, Result, Said
from ralph.agents.builtin.model import Connection, Overflow, Request, Transient, fault
from ralph.agents.builtin.tls import tls
from ralph.agents.caching import mark_for_cache
from ralph.agents.prices import priced
from ralph.errors import AgentFailed
from ralph.journal.events import Usage
from ralph.text import one_line

MAX_TOKENS = 32_000
_STOPS: dict[str, Literal["done", "cut", "paused"]] = {
    "end_turn": "done",
    "stop_sequence": "done",
    "tool_use": "done",
    "max_tokens": "cut",
    "pause_turn": "paused",
}
# An error that comes inside a stream has the status of the stream, 200.
_STATUSES = {"invalid_request_error": 400, "authentication_error": 401, "billing_error": 402, "permission_error": 403}
_STATUSES |= {"not_found_error": 404, "rate_limit_error": 429, "overloaded_error": 529}

Block = dict[str, Any]


@asynccontextmanager
async def connect(model: str, effort: str | None, api_key: str, base_url: str | None) -> AsyncIterator[Connection]:
    # Ralph does the retrying, so that the user sees it and the pass's clock stops.
    http = anthropic.DefaultAsyncHttpxClient(verify=tls())
    client = anthropic.AsyncAnthropic(
        api_key=api_key, base_url=base_url, max_retries=0, open_telemetry=False, http_client=http
    )
    async with client:
        yield partial(_reply, model, effort, client)


async def _reply(model: str, effort: str | None, client: anthropic.AsyncAnthropic, request: Request) -> Reply:
    try:
        message = await _stream(model, effort, client, request)
    except anthropic.APIStatusError as error:
        details = error.body.get("error") if isinstance(error.body, dict) else None
        details = details if isinstance(details, dict) else {}
        status = _STATUSES.get(details.get("type", ""), 500) if error.status_code < 300 else error.status_code
        raise fault(
            status, one_line(str(details.get("message") or error.message), 500), error.response.headers
        ) from error
    # The SDK reports a malformed stream with built-in exceptions.
    except (anthropic.APIError, httpx2.HTTPError, ValueError, RuntimeError, IndexError) as error:
        cause = one_line(str(error.__cause__ or "") or str(error) or type(error).__name__)
        raise Transient(f"The connection to {client.base_url.host} failed: {cause}") from error
    usage = _usage(message, model)
    request.on_usage(usage)
    return _read(message, model, usage)


async def _stream(model: str, effort: str | None, client: anthropic.AsyncAnthropic, request: Request) -> WireMessage:
    system: Block = {"type": "text", "text": request.system}
    turns = to_wire(request.messages, model, request.prefix)
    if request.cached:
        mark_for_cache(system, turns, long_waits=request.long_waits)
    # The SDK would walk the whole conversation against its types on every call; `extra_body` is sent as it is.
    body: Block = {
        "system": [system],
        "messages": turns,
        **({"tools": request.tools} if request.tools else {}),
        **({"output_config": {"effort": effort}} if effort else {}),
    }
    timeout = httpx2.Timeout(request.timeout, connect=min(request.timeout, 20))
    complete = False
    async with client.messages.stream(
        model=model, max_tokens=MAX_TOKENS, messages=[], extra_body=body, timeout=timeout
    ) as stream:
        async for event in stream:
            request.on_text(event.text if event.type == "text" else "")
            complete = event.type == "message_stop"
        if not complete:
            raise Transient("The model's reply broke off.")
        return await stream.get_final_message()


def _usage(message: WireMessage, model: str) -> Usage:
    used = message.usage
    tokens = (used.input_tokens, used.output_tokens, used.cache_read_input_tokens, used.cache_creation_input_tokens)
    hour = used.cache_creation.ephemeral_1h_input_tokens if used.cache_creation else 0
    return priced(Usage(*(number or 0 for number in tokens)), model, "anthropic", hour_writes=hour or 0)


def _read(message: WireMessage, model: str, usage: Usage) -> Reply:
    match message.stop_reason:
        case "refusal":
            details = message.stop_details and message.stop_details.explanation
            raise AgentFailed(f"The model refused{f': {one_line(details)}' if details else ' to go on.'}")
        case "model_context_window_exceeded":
            raise Overflow("The conversation has outgrown the model's context.")
        case "schema_enforcement_failed" | None:
            raise Transient("The model's reply was malformed.")
        case reason if reason not in _STOPS:
            raise AgentFailed(f"The model stopped for a reason that Ralph does not know: {one_line(reason)}.")
    blocks = [block.model_dump(mode="json", exclude_none=True, warnings=False) for block in message.content]
    return Reply(
        text="".join(block["text"] for block in blocks if block["type"] == "text"),
        calls=tuple(Call(b["id"], b["name"], _arguments(b)) for b in blocks if b["type"] == "tool_use"),
        stop=_STOPS[str(message.stop_reason)],
        model=model,
        # Only thinking needs the provider's own form; the rest is rebuilt from the text and the calls.
        raw=blocks if any("thinking" in block["type"] for block in blocks) else None,
        context_tokens=usage.tokens,
    )


def _arguments(block: Block) -> Block:
    return block["input"] if isinstance(block.get("input"), dict) else {}


def to_wire(messages: Sequence[Message], model: str, prefix: str = "") -> list[Block]:
    turns: list[Block] = []
    for message in messages:
        role = "assistant" if isinstance(message, Reply) else "user"
        blocks = [
            block for block in _blocks(message, model, prefix) if block["type"] != "text" or block["text"].strip()
        ]
        if turns and turns[-1]["role"] == role:
            turns[-1]["content"] += blocks
        elif blocks:
            turns.append({"role": role, "content": blocks})
    return turns


def _blocks(message: Message, model: str, prefix: str) -> list[Block]:
    match message:
        case Said():
            return [{"type": "text", "text": message.text}]
        case Result():
            error = {"is_error": True} if message.failed else {}
            return [{"type": "tool_result", "tool_use_id": message.call, "content": message.text or "(empty)", **error}]
        # A signature covers all that came before the thinking, and is refused once any of that has changed.
        case Reply(raw=list(blocks)) if (message.model, message.prefix) == (model, prefix):
            # Thinking that was cut off has no signature, and would be refused.
            return [dict(block) for block in blocks if block["type"] != "thinking" or block.get("signature")]
    calls = ({"type": "tool_use", "id": call.id, "name": call.name, "input": call.arguments} for call in message.calls)
    return [{"type": "text", "text": message.text}, *calls]
