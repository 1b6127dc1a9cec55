"""Loopback servers that speak the other providers' protocols, and refuse what their documentation says is refused."""

import base64
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from uuid import uuid4

from ralph.testing import Call, Fault, Reply

KEY = "loopback-provider-key"


class Refused(Exception):
    pass


def require(condition, reason):
    if not condition:
        raise Refused(reason)


def halves(text):
    return [piece for piece in (text[: len(text) // 2], text[len(text) // 2 :]) if piece]


def arguments_of(call):
    """`Call("x", raw='{"a')` stands for arguments that are not JSON."""
    return call.arguments.get("raw") or json.dumps(call.arguments)


class Completions:
    """OpenAI's Chat Completions, as compatible servers have it."""

    path = "/v1/chat/completions"

    def __init__(self):
        self.issued = {}

    def check(self, body):
        require(body.get("stream") and body["stream_options"]["include_usage"], "usage was not asked for")
        waiting = set()
        for message in body["messages"]:
            if message["role"] == "tool":
                require(message["tool_call_id"] in waiting, "a tool message must respond to a preceding tool call")
                waiting.remove(message["tool_call_id"])
                continue
            require(not waiting, "tool_calls must be followed by tool messages responding to each tool_call_id")
            waiting = {call["id"] for call in message.get("tool_calls", ())}
            require(waiting or (isinstance(message["content"], str) and message["content"]), "content must be text")
            self.check_message(message, body)
        require(not waiting, "tool_calls must be followed by tool messages")

    def check_message(self, message, body):
        require("reasoning_content" not in message, "unknown parameter reasoning_content")

    def thoughts(self, reply):
        return []

    def events(self, reply, body, tokens):
        deltas = [{"role": "assistant"}, *self.thoughts(reply), *({"content": piece} for piece in halves(reply.text))]
        for index, call in enumerate(reply.calls):
            self.issued[id := f"call_{uuid4().hex}"] = reply.thinking
            deltas.append(
                {"tool_calls": [{"index": index, "id": id, "type": "function", "function": {"name": call.name}}]}
            )
            deltas += (
                {"tool_calls": [{"index": index, "function": {"arguments": p}}]} for p in halves(arguments_of(call))
            )
        head = {"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 1, "model": body["model"]}
        yield from ({**head, "choices": [{"index": 0, "delta": delta}]} for delta in deltas)
        if not reply.broken:
            stop = reply.stop_reason or ("tool_calls" if reply.calls else "stop")
            yield {**head, "choices": [{"index": 0, "delta": {}, "finish_reason": stop}]}
            usage = {"prompt_tokens": tokens, "completion_tokens": 10, "total_tokens": tokens + 10}
            yield {**head, "choices": [], "usage": {**usage, "prompt_tokens_details": {"cached_tokens": 100}}}
            yield "[DONE]"

    def error(self, fault):
        return {"error": {"message": fault.message, "type": "invalid_request_error", "param": None, "code": None}}


class DeepSeek(Completions):
    def check_message(self, message, body):
        for call in message.get("tool_calls", ()):
            expected = self.issued.get(call["id"], "")
            require(
                message.get("reasoning_content") == expected, "The reasoning_content must be passed back to the API."
            )

    def thoughts(self, reply):
        return [{"reasoning_content": piece} for piece in halves(reply.thinking)]


class Responses(Completions):
    """OpenAI's Responses API, with nothing stored."""

    path = "/v1/responses"

    def check(self, body):
        require(
            body["store"] is False and "reasoning.encrypted_content" in body["include"], "the reply would be stored"
        )
        items = body["input"]
        calls = [item["call_id"] for item in items if item.get("type") == "function_call"]
        outputs = [item["call_id"] for item in items if item.get("type") == "function_call_output"]
        require(sorted(calls) == sorted(outputs) == sorted(set(calls)), "No tool output found for function call")
        sent = {item["id"]: item.get("encrypted_content") for item in items if item.get("type") == "reasoning"}
        require(all(secret == f"{body['model']}:{id}" for id, secret in sent.items()), "could not verify the reasoning")
        for model, reasoning in filter(None, map(self.issued.get, calls)):
            require(model != body["model"] or reasoning in sent, "function_call without its required reasoning item")

    def events(self, reply, body, tokens):
        thought, items = f"rs_{uuid4().hex}", []
        if reply.thinking:
            items.append(
                {"type": "reasoning", "id": thought, "summary": [], "encrypted_content": f"{body['model']}:{thought}"}
            )
        if reply.text:
            text = {"type": "output_text", "text": reply.text, "annotations": []}
            items.append(
                {
                    "type": "message",
                    "id": f"msg_{uuid4().hex}",
                    "role": "assistant",
                    "status": "completed",
                    "content": [text],
                }
            )
        for call in reply.calls:
            self.issued[id := f"call_{uuid4().hex}"] = reply.thinking and (body["model"], thought)
            items.append(
                {
                    "type": "function_call",
                    "id": f"fc_{id}",
                    "call_id": id,
                    "name": call.name,
                    "arguments": arguments_of(call),
                }
            )
        response = {"id": "resp_1", "object": "response", "created_at": 1, "model": body["model"], "output": []}
        response |= {"parallel_tool_calls": True, "tool_choice": "auto", "tools": []}
        yield {"type": "response.created", "response": response}
        for index, item in enumerate(items):
            yield from self.item_events(index, item)
        if not reply.broken:
            cut = reply.stop_reason == "length"
            details = {"input_tokens_details": {"cached_tokens": 100}, "output_tokens_details": {"reasoning_tokens": 0}}
            response |= {"output": items, "status": "incomplete" if cut else "completed"}
            response |= {"usage": {"input_tokens": tokens, "output_tokens": 10, "total_tokens": tokens + 10, **details}}
            response |= {"incomplete_details": {"reason": "max_output_tokens"}} if cut else {}
            yield {"type": f"response.{response['status']}", "response": response}

    def item_events(self, index, item):
        at = {"output_index": index, "item_id": item["id"]}
        empty = {key: type(value)() if key in ("content", "arguments") else value for key, value in item.items()}
        yield {"type": "response.output_item.added", "output_index": index, "item": empty}
        for part in item.get("content", ()):
            yield from (
                {"type": "response.output_text.delta", **at, "content_index": 0, "delta": p}
                for p in halves(part["text"])
            )
            yield {"type": "response.output_text.done", **at, "content_index": 0, "text": part["text"]}
        for piece in halves(item.get("arguments", "")):
            yield {"type": "response.function_call_arguments.delta", **at, "delta": piece}
        yield {"type": "response.output_item.done", "output_index": index, "item": item}


class Gemini(Completions):
    path = ":streamGenerateContent"

    def check(self, body):
        calls, turn = [], []
        for content in body["contents"]:
            parts = content["parts"]
            require(parts and all(part.get("text", "x") or len(part) > 1 for part in parts), "empty text parameter")
            answered = [part["functionResponse"]["name"] for part in parts if "functionResponse" in part]
            require(
                answered == [call["functionCall"]["name"] for call in calls], "function responses must match the calls"
            )
            calls = [part for part in parts if "functionCall" in part]
            turn = [] if content["role"] == "user" and not answered else turn + calls[:1]
            for signature in filter(None, (part.get("thoughtSignature") for part in parts)):
                require(self.is_valid(signature), "Corrupted thought signature.")
        require(not calls, "function responses must match the calls")
        require(all("thoughtSignature" in first for first in turn), "Function call is missing a thought_signature.")

    def is_valid(self, signature):
        """Calls that another model made carry the documented stand-in."""
        return signature in self.issued or "skip_thought" in signature + str(base64.urlsafe_b64decode(signature))

    def events(self, reply, body, tokens):
        calls = [{"functionCall": {"name": call.name, "args": call.arguments}} for call in reply.calls]
        if calls:
            calls[0]["thoughtSignature"] = signature = base64.b64encode(uuid4().hex.encode()).decode()
            self.issued[signature] = reply.thinking
        head = {"modelVersion": "gemini-4-hydrogen"}
        for part in [*({"text": piece} for piece in halves(reply.text)), *calls]:
            yield {**head, "candidates": [{"content": {"role": "model", "parts": [part]}}]}
        if not reply.broken:
            stop = {"length": "MAX_TOKENS", "content_filter": "SAFETY", None: "STOP"}.get(reply.stop_reason, "OTHER")
            usage = {"promptTokenCount": tokens, "candidatesTokenCount": 10, "cachedContentTokenCount": 100}
            last = {"content": {"role": "model", "parts": [{"text": ""}]}, "finishReason": stop}
            yield {**head, "candidates": [last], "usageMetadata": {**usage, "totalTokenCount": tokens + 10}}

    def error(self, fault):
        return {"error": {"code": fault.status, "message": fault.message, "status": "INVALID_ARGUMENT"}}


PROTOCOLS = {"openai": Responses, "deepseek": DeepSeek, "gemini": Gemini, "local": Completions}
VARIABLES = {
    "openai": ("OPENAI_API_KEY", "OPENAI_BASE_URL", "/v1"),
    "deepseek": ("DEEPSEEK_API_KEY", "DEEPSEEK_API_BASE", "/v1"),
    "gemini": ("GEMINI_API_KEY", "GOOGLE_GEMINI_BASE_URL", ""),
    "local": (None, "RALPH_BASE_URL", "/v1"),
}


class Provider(ThreadingHTTPServer):
    """Answers from a list, as `ScriptedModel` does. A request for a summary is answered without using the list."""

    def __init__(self, name, answers):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.name, self.protocol, self.answers = name, PROTOCOLS[name](), list(answers)
        self.bodies, self.keys = [], set()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()

    @property
    def env(self):
        key, url, suffix = VARIABLES[self.name]
        return {url: f"http://127.0.0.1:{self.server_port}{suffix}", **({key: KEY} if key else {})}

    def answer(self, path, body):
        self.bodies.append(body)
        try:
            require(path.partition("?")[0].endswith(self.protocol.path), f"there is no {path}")
            self.protocol.check(body)
            if "Summarise this transcript" in json.dumps(body):
                return Reply("THE-SUMMARY")
            require(self.answers, "the script has run out")
        except Refused as refused:
            return Fault(400, str(refused))
        answer = self.answers.pop(0)
        if isinstance(answer, Reply | Fault):
            return answer
        return (
            Reply(answer) if isinstance(answer, str) else Reply(calls=[answer] if isinstance(answer, Call) else answer)
        )


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        data = self.rfile.read(int(self.headers["content-length"]))
        body, server = json.loads(data), self.server
        server.keys.add(self.headers["x-goog-api-key"] or self.headers["authorization"].removeprefix("Bearer "))
        if isinstance(answer := server.answer(self.path, body), Fault):
            text = json.dumps(server.protocol.error(answer))
            return self.send(answer.status, text, {"content-type": "application/json", **answer.headers})
        events = server.protocol.events(answer, body, len(data) // 4)
        text = "".join(f"data: {event if isinstance(event, str) else json.dumps(event)}\n\n" for event in events)
        self.send(200, text, {"content-type": "text/event-stream"})

    def send(self, status, text, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *arguments):
        pass
