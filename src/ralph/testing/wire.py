"""The Messages API on the wire: the rules that it enforces, and its stream of events."""

import json
from collections.abc import Iterator
from itertools import pairwise
from uuid import uuid4

from ralph.testing.billing import BYTES_PER_TOKEN, parts
from ralph.testing.script import Block, Reply, blocks
from ralph.text import digest

ERRORS = {400: "invalid_request_error", 401: "authentication_error", 402: "billing_error", 403: "permission_error"}
ERRORS |= {404: "not_found_error", 413: "request_too_large", 429: "rate_limit_error", 529: "overloaded_error"}


def violation(body: Block) -> str | None:
    """Why the real service would answer 400."""
    turns = [turn for turn in body["messages"] if turn["role"] != "system"]
    if not turns or not all(turn["content"] for turn in turns):
        return "messages: all messages must have non-empty content"
    if sum("cache_control" in part for part in (body, *parts(body))) > 4:
        return "A maximum of 4 blocks with cache_control may be provided."
    lasting = [part["cache_control"].get("ttl") == "1h" for part in parts(body) if part.get("cache_control")]
    if lasting != sorted(lasting, reverse=True):
        return "A cache_control block with ttl '1h' must not come after one with ttl '5m'."
    for part in parts(body):
        if part.get("type") == "text" and not part["text"].strip():
            return "messages: text content blocks must be non-empty"
        if part.get("type") == "thinking" and part.get("signature") != digest(part["thinking"], body["model"]):
            return "messages: invalid `signature` in `thinking` block"
    edge: Block = {"content": []}
    for before, after in pairwise([edge, *turns, edge]):
        calls = {block["id"] for block in blocks(before["content"]) if block["type"] == "tool_use"}
        leading = blocks(after["content"])[: len(calls)]
        results = [block["tool_use_id"] for block in blocks(after["content"]) if block["type"] == "tool_result"]
        if sorted(calls) != sorted(results) or any(block["type"] != "tool_result" for block in leading):
            return "messages: each `tool_use` needs one `tool_result` at the start of the next message"
    return None


def message(reply: Reply, model: str, usage: Block) -> Block:
    content: list[Block] = []
    if reply.thinking:
        content.append({"type": "thinking", "thinking": reply.thinking, "signature": digest(reply.thinking, model)})
    if reply.text:
        content.append({"type": "text", "text": reply.text})
    for call in reply.calls:
        content.append(
            {"type": "tool_use", "id": f"toolu_{uuid4().hex[:24]}", "name": call.name, "input": call.arguments}
        )
    return {
        "id": f"msg_{uuid4().hex[:24]}",
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": content,
        "stop_reason": reply.stop_reason or ("tool_use" if reply.calls else "end_turn"),
        "stop_sequence": None,
        "usage": {**usage, "output_tokens": len(json.dumps(content)) // BYTES_PER_TOKEN + 1},
    }


def stream(whole: Block) -> Iterator[bytes]:
    start: Block = {**whole, "content": [], "stop_reason": None, "usage": {**whole["usage"], "output_tokens": 1}}
    yield _event("message_start", message=start)
    for index, block in enumerate(whole["content"]):
        empty = {
            key: type(value)() if key in ("text", "thinking", "signature", "input") else value
            for key, value in block.items()
        }
        yield _event("content_block_start", index=index, content_block=empty)
        for delta in _deltas(block):
            yield _event("content_block_delta", index=index, delta=delta)
        yield _event("content_block_stop", index=index)
    stop = {"stop_reason": whole["stop_reason"], "stop_sequence": None}
    yield _event("message_delta", delta=stop, usage={"output_tokens": whole["usage"]["output_tokens"]})
    yield _event("message_stop")


def _deltas(block: Block) -> Iterator[Block]:
    if block["type"] == "thinking":
        yield {"type": "thinking_delta", "thinking": block["thinking"]}
        yield {"type": "signature_delta", "signature": block["signature"]}
        return
    kind, key = ("text_delta", "text") if block["type"] == "text" else ("input_json_delta", "partial_json")
    text = block["text"] if block["type"] == "text" else json.dumps(block["input"])
    half = len(text) // 2
    yield from ({"type": kind, key: piece} for piece in (text[:half], text[half:]) if piece)


def _event(kind: str, **fields: object) -> bytes:
    return f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n".encode()
