"""LangChain's chat model for each provider, with that provider's quirks. Each is imported on use.

Retries are off, as Ralph does them. Addresses are explicit, so that LangSmith's variables cannot redirect a call.
"""

import logging
import re
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass, field
from typing import Any

import httpx2
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage

from ralph.agents.builtin.tls import tls

_REASONING_MODEL = re.compile(r"gpt-(?:[5-9]|\d\d)|o\d|codex")


@dataclass(frozen=True)
class Endpoint:
    model: str
    key: str = field(repr=False)
    url: str | None = None
    effort: str | None = None


Client = Callable[[Endpoint], AbstractAsyncContextManager[BaseChatModel]]


@asynccontextmanager
async def _openai_style(
    kind: Callable[..., BaseChatModel], at: Endpoint, url: str, **more: Any
) -> AsyncIterator[BaseChatModel]:
    # LangChain's own HTTP client is shared by the process, and breaks when the event loop that first used it ends.
    async with httpx2.AsyncClient(verify=tls(), timeout=httpx2.Timeout(None, connect=20)) as http:
        connection = {"api_key": at.key, "base_url": at.url or url, "http_async_client": http, "max_retries": 0}
        quiet = {"stream_chunk_timeout": None, "http_socket_options": ()}
        yield kind(model=at.model, stream_usage=True, reasoning_effort=at.effort, **connection, **quiet, **more)


def _openai(at: Endpoint) -> AbstractAsyncContextManager[BaseChatModel]:
    from langchain_openai import ChatOpenAI

    # Only the Responses API hands reasoning back. Encrypted, it needs nothing to be stored at OpenAI.
    responses = {"use_responses_api": True, "store": False, "include": ["reasoning.encrypted_content"]}
    more = responses if _REASONING_MODEL.match(at.model) else {"use_responses_api": False}
    return _openai_style(ChatOpenAI, at, "https://api.openai.com/v1", **more)


def _local(at: Endpoint) -> AbstractAsyncContextManager[BaseChatModel]:
    from langchain_openai import ChatOpenAI

    assert at.url
    return _openai_style(ChatOpenAI, at, at.url, use_responses_api=False)


def _deepseek(at: Endpoint) -> AbstractAsyncContextManager[BaseChatModel]:
    from langchain_deepseek import ChatDeepSeek

    class WithReasoning(ChatDeepSeek):
        """LangChain drops `reasoning_content`, and DeepSeek answers 400 unless it is there, if only empty."""

        def _get_request_payload(self, input_: Any, **options: Any) -> dict[str, Any]:
            payload = super()._get_request_payload(input_, **options)
            replies = (message for message in input_ if isinstance(message, AIMessage))
            turns = (turn for turn in payload["messages"] if turn["role"] == "assistant")
            for reply, turn in zip(replies, turns, strict=True):
                turn["reasoning_content"] = reply.additional_kwargs.get("reasoning_content", "")
            return payload

    return _openai_style(WithReasoning, at, "https://api.deepseek.com/v1")


@asynccontextmanager
async def _gemini(at: Endpoint) -> AsyncIterator[BaseChatModel]:
    from langchain_google_genai import ChatGoogleGenerativeAI

    for name in ("langchain_google_genai", "google_genai"):
        logging.getLogger(name).setLevel(logging.ERROR)
    options: dict[str, Any] = {"base_url": at.url or "https://generativelanguage.googleapis.com"}
    options |= {"reasoning_effort": "xhigh" if at.effort == "max" else at.effort} if at.effort else {}
    # Google's SDK counts attempts, and takes 0 for its default.
    model = ChatGoogleGenerativeAI(
        model=at.model, api_key=at.key, max_retries=1, vertexai=False, use_interactions_api=False, **options
    )
    try:
        yield model
    finally:
        await model.aclose()


CLIENTS: dict[str, Client] = {"openai": _openai, "deepseek": _deepseek, "gemini": _gemini, "local": _local}
