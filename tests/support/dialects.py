"""The scripted model, also speaking OpenAI's Responses API and Gemini's, which codex and gemini need."""

import json
from dataclasses import dataclass
from uuid import uuid4

from ralph.testing import Fault, Request, ScriptedModel
from ralph.testing.server import _Handler

INPUT, CACHED, OUTPUT = 1000, 400, 50
"""The tokens that each reply in these two dialects reports."""


@dataclass(frozen=True)
class AnyRequest(Request):
    @property
    def role(self):
        """Some CLIs take no system prompt, so the reviewer's may be in a message."""
        return "reviewer" if "You review a change" in json.dumps(self.body) else "developer"


class Polyglot(ScriptedModel):
    def __init__(self, *scripts, **options):
        super().__init__(*scripts, **options)
        self._server.RequestHandlerClass = _Polyglot
        self.credentials = []

    def answer(self, request):
        return super().answer(AnyRequest(request.body))


class _Polyglot(_Handler):
    def do_POST(self):
        names = ("authorization", "x-api-key", "x-goog-api-key")
        self.server.model.credentials += [self.headers[name] for name in names if self.headers[name]]
        if "/messages" in self.path:
            return super().do_POST()
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        translate, events = (_from_openai, _to_openai) if "/responses" in self.path else (_from_gemini, _to_gemini)
        reply = self.server.model.answer(Request({**translate(body), "original": body}))
        if isinstance(reply, Fault):
            error = {"error": {"code": reply.status, "message": reply.message}}
            headers = {"content-type": "application/json", **reply.headers}
            return self._send(reply.status, json.dumps(error).encode(), headers)
        stream = "".join(f"data: {json.dumps(event)}\n\n" for event in events(reply))
        self._send(200, stream.encode(), {"content-type": "text/event-stream"})


def _turn(is_model, content):
    return {"role": "assistant" if is_model else "user", "content": json.dumps(content, ensure_ascii=False)}


def _from_openai(body):
    turns = [_turn(item.get("role") == "assistant" or item["type"].endswith("_call"), item) for item in body["input"]]
    return {"model": body["model"], "messages": turns, "tools": [t for t in body.get("tools", []) if "name" in t]}


def _openai_call(call):
    if call.name == "exec":
        return {"type": "custom_tool_call", **call.arguments}
    return {"type": "function_call", "arguments": json.dumps(call.arguments)}


def _to_openai(reply):
    items = [{"call_id": uuid4().hex, "name": call.name, **_openai_call(call)} for call in reply.calls]
    if reply.text:
        items.insert(
            0, {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": reply.text}]}
        )
    usage = {"input_tokens": INPUT, "output_tokens": OUTPUT, "total_tokens": INPUT + OUTPUT}
    usage |= {"input_tokens_details": {"cached_tokens": CACHED}, "output_tokens_details": {"reasoning_tokens": 0}}
    yield {"type": "response.created", "response": {"id": "response"}}
    yield from ({"type": "response.output_item.done", "item": {"id": uuid4().hex, **item}} for item in items)
    response = {"id": "response", "usage": usage}
    if reply.stop_reason == "max_tokens":
        cut = {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}
        yield {"type": "response.incomplete", "response": response | cut}
    else:
        yield {"type": "response.completed", "response": response}


def _from_gemini(body):
    tools = [tool for group in body.get("tools", []) for tool in group.get("functionDeclarations", [])]
    return {"model": "gemini", "messages": [_turn(t["role"] == "model", t) for t in body["contents"]], "tools": tools}


def _to_gemini(reply):
    parts = [{"text": reply.text}] if reply.text else []
    parts += [{"functionCall": {"name": call.name, "args": call.arguments}} for call in reply.calls]
    reason = "MAX_TOKENS" if reply.stop_reason == "max_tokens" else "STOP"
    usage = {"promptTokenCount": INPUT, "cachedContentTokenCount": CACHED, "candidatesTokenCount": OUTPUT}
    yield {
        "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": reason}],
        "usageMetadata": {**usage, "totalTokenCount": INPUT + OUTPUT},
    }
