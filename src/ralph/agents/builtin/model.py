"""What the built-in agent needs from a provider, and how it rides out the provider's faults."""

import random
import re
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from itertools import count
from typing import Any, Protocol

from ralph.agents.builtin.conversation import Message, Reply
from ralph.agents.limits import usage_limit
from ralph.agents.seam import Watch
from ralph.errors import AgentFailed, UsageLimit
from ralph.journal.events import Usage

_LONGEST_PAUSE = 120
_OVERFLOW = re.compile(
    r"(?i)prompt is too long|context (?:limit|window|length|size)|maximum number of tokens|input tokens exceed"
)


@dataclass(frozen=True)
class Request:
    system: str
    tools: Sequence[Mapping[str, Any]]
    """Each has a `name`, a `description` and an `input_schema`."""
    messages: Sequence[Message]
    on_text: Callable[[str], object]
    """Gets text as it streams, and an empty string on any other sign of life."""
    on_usage: Callable[[Usage], object]
    """Gets what a call cost, whether or not its reply can be used."""
    timeout: float
    """Seconds of silence after which the stream counts as broken."""
    prefix: str = ""
    """Stands for the system prompt, the tools and how the messages have been shortened."""
    long_waits: bool = False
    """See `Brief`."""
    cached: bool = True
    """False if no later request will start as this one does."""


Connection = Callable[[Request], Awaitable[Reply]]


class Model(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def payer(self) -> str:
        """Such as the variable that holds the key."""

    @property
    def vendor(self) -> str:
        """Whose price list it is on, by genai-prices' name."""

    def connect(self) -> AbstractAsyncContextManager[Connection]:
        """One for each pass."""


class Transient(AgentFailed):
    """A fault that trying again may get past."""

    def __init__(self, reason: str, retry_after: float | None = None) -> None:
        super().__init__(reason)
        self.retry_after = retry_after


class Overflow(AgentFailed):
    """The conversation no longer fits the model's context."""


def fault(status: int, message: str, headers: Mapping[str, str]) -> AgentFailed:
    """What an HTTP error means for the run."""
    reason, after = f"The provider answered {status}: {message}", _retry_after(headers.get("retry-after"))
    if status == 429 and after and after > _LONGEST_PAUSE:
        return UsageLimit(reason, time.time() + after)
    if status in (400, 402, 429) and after is None and (limit := usage_limit(reason)):
        return limit
    if status == 429 and "insufficient_quota" in message:
        return AgentFailed(reason)
    if status in (408, 409, 429) or status >= 500:
        return Transient(reason, after and min(after, _LONGEST_PAUSE))
    if status == 413 or (status == 400 and is_overflow(message)):
        return Overflow(reason)
    return AgentFailed(reason)


def is_overflow(message: str) -> bool:
    return bool(_OVERFLOW.search(message))


def _retry_after(header: str | None) -> float | None:
    with suppress(TypeError, ValueError):
        return max(0, float(header))  # type: ignore[arg-type]
    with suppress(TypeError, ValueError):
        return max(0, parsedate_to_datetime(header).timestamp() - time.time())  # type: ignore[arg-type]
    return None


async def ask(connection: Connection, request: Request, watch: Watch, retries: int) -> Reply:
    for attempt in count():
        await watch.permit()
        try:
            return await connection(request)
        except Transient as error:
            if attempt >= retries:
                raise AgentFailed(f"{error} (tried {attempt + 1} times)" if attempt else str(error)) from error
            backoff = min(0.5 * 2**attempt, 30) * random.uniform(0.75, 1.25)
            await watch.wait(str(error), backoff if error.retry_after is None else error.retry_after)
    raise AssertionError
