"""Every provider but Claude, through LangChain's chat models."""

import asyncio
import json
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal
from urllib.parse import urlsplit
from uuid import uuid4

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage, HumanMessage, SystemMessage, ToolMessage
from langchain_core.messages.ai import add_ai_message_chunks
from langsmith import tracing_context

from ralph.agents.builtin.clients import Client, Endpoint
from ralph.agents.builtin.conversation import Call, Message, Reply, Result, Said
from ralph.agents.builtin.model import Connection, Overflow, Request, Transient, fault, is_overflow
from ralph.agents.prices import priced
from ralph.errors import AgentFailed, RalphError
from ralph.journal.events import Usage
from ralph.storage import is_disk_full
from ralph.text import one_line

# No limit is asked for, as some servers refuse one that their context cannot hold. Others would go on for ever.
_MOST_CHUNKS = 150_000
_STOPS: dict[str, Literal["done", "cut"]] = {"stop": "done", "tool_call": "done", "length": "cut"}


@dataclass(frozen=True)
class ChatModel:
    payer: str
    vendor: str
    endpoint: Endpoint
    client: Client

    @property
    def name(self) -> str:
        return self.endpoint.model

    @asynccontextmanager
    async def connect(self) -> AsyncIterator[Connection]:
        async with self.client(self.endpoint) as chat:
            yield partial(self._reply, chat)

    async def _reply(self, chat: BaseChatModel, request: Request) -> Reply:
        try:
            # A user's LangSmith variables would otherwise send their code there.
            with tracing_context(enabled=False):
                message = await self._stream(chat, request)
        # Three SDKs, two HTTP libraries and LangChain's wrappers have no base class in common.
        except Exception as error:
            if isinstance(error, RalphError) or is_disk_full(error):
                raise
            raise _fault(error, urlsplit(self.endpoint.url or "").hostname or self.vendor) from error
        usage = priced(_usage(message), self.name, self.vendor)
        request.on_usage(usage)
        stop, calls = _stop(message), tuple(_calls(message))
        raw = {"content": message.content, "additional_kwargs": message.additional_kwargs}
        plain = isinstance(message.content, str) and not message.additional_kwargs
        return Reply(message.text, calls, stop, self.name, None if plain else raw, usage.tokens)

    async def _stream(self, chat: BaseChatModel, request: Request) -> AIMessageChunk:
        tools = [_function(**tool) for tool in request.tools]
        messages = [SystemMessage(request.system), *to_langchain(request.messages, self.name)]
        chunks, now = [], asyncio.get_running_loop().time
        async with asyncio.timeout(request.timeout) as silence:
            async for chunk in (chat.bind_tools(tools) if tools else chat).astream(messages):
                silence.reschedule(now() + request.timeout)
                assert isinstance(chunk, AIMessageChunk)
                request.on_text(chunk.text)
                chunks.append(chunk)
                if len(chunks) > _MOST_CHUNKS:
                    raise AgentFailed(f"The model's reply had not ended after {_MOST_CHUNKS:,} pieces.")
        return add_ai_message_chunks(*chunks)


def _function(name: str, description: str, input_schema: object) -> dict[str, Any]:
    return {"type": "function", "function": {"name": name, "description": description, "parameters": input_schema}}


def _fault(error: BaseException, host: str) -> AgentFailed:
    causes = [error]
    while cause := causes[-1].__cause__:
        causes.append(cause)
    for cause in causes:
        # OpenAI's SDK has `status_code`, and Google's `code`.
        status = getattr(cause, "status_code", None) or getattr(cause, "code", None)
        if isinstance(status, int) and status >= 400:
            headers = getattr(getattr(cause, "response", None), "headers", {})
            return fault(status, _said(cause), headers)
    said = one_line(str(causes[-1]) or str(error) or type(error).__name__, 500)
    return Overflow(said) if is_overflow(said) else Transient(f"The connection to {host} failed: {said}")


def _said(error: BaseException) -> str:
    body = getattr(error, "body", None)
    if isinstance(body, dict) and body.get("message"):
        code = f" ({one_line(body['code'])})" if isinstance(body.get("code"), str) else ""
        return one_line(str(body["message"]), 500) + code
    return one_line(str(getattr(error, "message", None) or error), 500)


def _usage(message: AIMessageChunk) -> Usage:
    if not (used := message.usage_metadata):
        return Usage()
    details = used.get("input_token_details", {})
    read, written = details.get("cache_read", 0), details.get("cache_creation", 0)
    return Usage(max(0, used["input_tokens"] - read - written), used["output_tokens"], read, written)


def _stop(message: AIMessageChunk) -> Literal["done", "cut"]:
    details = message.response_metadata
    blocked = (details.get("prompt_feedback") or {}).get("block_reason")
    reason, own = details.get("normalized_finish_reason"), one_line(str(details.get("finish_reason") or blocked))
    if blocked or reason in ("refusal", "content_filter"):
        raise AgentFailed(f"The model refused to go on ({own}).")
    if reason is None:
        raise Transient("The model's reply broke off.")
    if reason == "error" or own == "insufficient_system_resource":
        raise Transient(f"The model's reply failed ({own}).")
    if reason not in _STOPS:
        raise AgentFailed(f"The model stopped for a reason that Ralph does not know: {own}.")
    return _STOPS[reason]


def _calls(message: AIMessageChunk) -> Iterator[Call]:
    """From the chunks, because LangChain's `tool_calls` would complete arguments that broke off."""
    taken = set()
    for chunk in message.tool_call_chunks:
        arguments = None
        with suppress(ValueError):
            arguments = json.loads(chunk["args"] or "{}")
        # Some local servers give no id, or the same one each time.
        id = chunk["id"] if chunk["id"] and chunk["id"] not in taken else f"call_{uuid4().hex[:24]}"
        taken.add(id)
        yield Call(id, chunk["name"] or "unnamed", arguments if isinstance(arguments, dict) else {})


def to_langchain(messages: Sequence[Message], model: str) -> list[BaseMessage]:
    turns: list[BaseMessage] = []
    for message in messages:
        match message:
            # Many local models' templates insist that the roles alternate.
            case Said() if turns and isinstance(turns[-1], HumanMessage):
                turns[-1] = HumanMessage(f"{turns[-1].text}\n\n{message.text}")
            case Said():
                turns.append(HumanMessage(message.text))
            case Result():
                text = f"Error: {message.text}" if message.failed else message.text or "(empty)"
                turns.append(ToolMessage(text, tool_call_id=message.call))
            case Reply() if message.calls or message.text.strip():
                own = message.model == model and isinstance(message.raw, dict)
                calls = [{"id": call.id, "name": call.name, "args": call.arguments} for call in message.calls]
                turns.append(AIMessage(**(message.raw if own else {"content": message.text}), tool_calls=calls))
    return turns
