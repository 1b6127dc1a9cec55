"""A loopback server that speaks the Messages API and answers from a script."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Self

from ralph.agents.seam import Agent
from ralph.testing import wire
from ralph.testing.billing import PromptCache, billed_tokens
from ralph.testing.script import Answer, Block, Call, Fault, Reply, Request, Script

KEY = "scripted-model-key"


class ScriptedModel:
    """Each role's script is a list of answers, given in order, or a function from a request to an answer.

    An answer is a final text, one or more `Call`s, a `Reply` or a `Fault`. A script that runs out answers 400.
    """

    def __init__(
        self, developer: Script = (), reviewer: Script = (), *, delay: float = 0, cache: PromptCache | None = None
    ) -> None:
        self.scripts = {"developer": developer, "reviewer": reviewer}
        self.delay = delay
        self.requests: list[Request] = []
        self.usage: list[Block] = []
        """Of each reply."""
        self._cache = cache or PromptCache()
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.model = self

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error: object) -> None:
        self._closed.set()
        self._server.shutdown()
        self._server.server_close()

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self._server.server_port}"

    @property
    def env(self) -> dict[str, str]:
        """The variables that point the commands at this model."""
        return {"ANTHROPIC_API_KEY": KEY, "ANTHROPIC_BASE_URL": self.url}

    @property
    def billed_tokens(self) -> float:
        return sum(map(billed_tokens, self.usage))

    def agent(self, model: str = "claude-sonnet-5-6") -> Agent:
        """The built-in agent, talking to this model."""
        from ralph.agents.builtin.agent import BuiltinAgent
        from ralph.agents.builtin.claude import Claude

        return BuiltinAgent(Claude(model, KEY, self.url, payer="nobody: the model is scripted"))

    def asked(self, role: str) -> list[Request]:
        return [request for request in self.requests if request.role == role]

    def answer(self, request: Request) -> Reply | Fault:
        with self._lock:
            self.requests.append(request)
            if broken := wire.violation(request.body):
                return Fault(400, broken)
            script = step = self.scripts[request.role]
            if not callable(script):
                if not script:
                    return Fault(400, f"The {request.role}'s script has run out.")
                self.scripts[request.role] = script[1:]
        chosen = step if callable(step) else step[0]
        answer = _as_reply(chosen(request) if callable(chosen) else chosen)
        self._closed.wait(self.delay + (answer.delay if isinstance(answer, Reply) else 0))
        return answer

    def bill(self, request: Request, reply: Reply) -> Block:
        with self._lock:
            message = wire.message(reply, request.body["model"], self._cache.usage(request.body))
            self.usage += [] if reply.broken else [message["usage"]]
        return message


def _as_reply(answer: Answer) -> Reply | Fault:
    if isinstance(answer, Reply | Fault):
        return answer
    return Reply(answer) if isinstance(answer, str) else Reply(calls=[answer] if isinstance(answer, Call) else answer)


class _Server(ThreadingHTTPServer):
    model: ScriptedModel
    request_queue_size = 256


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: _Server

    def handle(self) -> None:
        with suppress(ConnectionError):
            super().handle()

    def do_POST(self) -> None:
        length = int(self.headers.get("content-length", 0))
        if len(data := self.rfile.read(length)) < length:
            return
        if self.path.partition("?")[0] != "/v1/messages":
            return self._fail(Fault(404, f"There is no {self.path}."))
        request, model = Request(json.loads(data)), self.server.model
        if isinstance(reply := model.answer(request), Fault):
            return self._fail(reply)
        message = model.bill(request, reply)
        if not request.body.get("stream"):
            return self._send(200, json.dumps(message).encode(), {"content-type": "application/json"})
        events = list(wire.stream(message))
        self._send(200, b"".join(events[:-2] if reply.broken else events), {"content-type": "text/event-stream"})

    def _fail(self, fault: Fault) -> None:
        error = {
            "type": "error",
            "error": {"type": wire.ERRORS.get(fault.status, "api_error"), "message": fault.message},
        }
        self._send(fault.status, json.dumps(error).encode(), {"content-type": "application/json", **fault.headers})

    def _send(self, status: int, body: bytes, headers: dict[str, str]) -> None:
        self.send_response(status)
        for name, value in {**headers, "content-length": str(len(body))}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        """Quiet."""
