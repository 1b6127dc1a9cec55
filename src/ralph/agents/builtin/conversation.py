"""A conversation as an append-only file, so that saving a turn costs the size of that turn.

Shortening it and going back in it are entries too, so the file always has the full history.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, TypeAdapter

from ralph.storage import Lines

VERSION = 1
CHARACTERS_PER_TOKEN = 4
DROPPED = "[Dropped to make room. Call again if you need it.]"


@dataclass(frozen=True)
class Call:
    id: str
    name: str
    arguments: dict[str, Any]


@dataclass(frozen=True)
class Said:
    """A message to the model."""

    text: str
    brief: str | None = None
    """The id of the brief that it starts."""
    kind: Literal["said"] = "said"


@dataclass(frozen=True)
class Reply:
    text: str
    calls: tuple[Call, ...]
    stop: Literal["done", "cut", "paused"]
    model: str
    raw: Any = None
    """The provider's own form, with thinking and signatures. It goes back unchanged, and only to `model`."""
    context_tokens: int = 0
    prefix: str = ""
    """That of the request which it answers."""
    kind: Literal["reply"] = "reply"


@dataclass(frozen=True)
class Began:
    """A call that must not run twice is about to run."""

    call: str
    kind: Literal["began"] = "began"


@dataclass(frozen=True)
class Result:
    call: str
    text: str
    failed: bool = False
    kind: Literal["result"] = "result"


@dataclass(frozen=True)
class Primed:
    """An addition to the system prompt. It is fixed at the start, so that the cached prefix does not change."""

    text: str
    kind: Literal["primed"] = "primed"


@dataclass(frozen=True)
class Trimmed:
    """From here on, the output of all but the last `kept` calls before this is not sent."""

    kept: int = 3
    kind: Literal["trimmed"] = "trimmed"


@dataclass(frozen=True)
class Compacted:
    """From here on, `summary` is sent in place of all but the last `kept` messages before this."""

    summary: str
    kept: int
    kind: Literal["compacted"] = "compacted"


@dataclass(frozen=True)
class Rewound:
    """From here on, the conversation is as it was when it had `to` entries."""

    to: int
    kind: Literal["rewound"] = "rewound"


Message = Said | Reply | Result
Entry = Said | Reply | Result | Began | Primed | Trimmed | Compacted | Rewound
_ENTRY: TypeAdapter[Entry] = TypeAdapter(Annotated[Entry, Field(discriminator="kind")])


def size(messages: Sequence[Message]) -> int:
    """In characters, roughly."""
    calls = (call for message in messages if isinstance(message, Reply) for call in message.calls)
    return sum(len(message.text) for message in messages) + sum(len(str(call.arguments)) for call in calls)


def trimmed(messages: Sequence[Message], kept: int) -> list[Message]:
    results = [at for at, message in enumerate(messages) if isinstance(message, Result)]
    old = set(results[: max(0, len(results) - kept)])
    return [replace(message, text=DROPPED) if at in old else message for at, message in enumerate(messages)]


class Conversation:
    def __init__(self, path: Path) -> None:
        self._lines = Lines(path, VERSION)
        self.entries: list[Entry] = [_ENTRY.validate_python(record) for record in self._lines]
        self._replay()

    def _replay(self) -> None:
        self.messages: list[Message] = []
        """What the model is sent."""
        self.primer = ""
        self.opening: Said | None = None
        """The message that started the current brief."""
        self.reply: Reply | None = None
        """The model's last reply, unless something has been said since."""
        self.began: set[str] = set()
        self.results: dict[str, Result] = {}
        self.tokens = 0
        """The provider's last count, and an estimate for what has changed since."""
        self.shortenings = 0
        lineage, end = [], len(self.entries)
        while end:
            entry = self.entries[end - 1]
            end = min(entry.to, end - 1) if isinstance(entry, Rewound) else end - 1
            lineage.append(entry)
        for entry in reversed(lineage):
            self._apply(entry)

    def add(self, entry: Entry) -> None:
        # Through bytes, which drops the lone surrogates that providers refuse.
        record = json.loads(json.dumps(entry, default=vars, ensure_ascii=False).encode(errors="replace"))
        self._lines.append(record)
        self.entries.append(_ENTRY.validate_python(record))
        if isinstance(entry, Rewound):
            self._replay()
        else:
            self._apply(self.entries[-1])

    @property
    def brief(self) -> str | None:
        return self.opening.brief if self.opening else None

    @property
    def unanswered(self) -> list[Call]:
        return [call for call in self.reply.calls if call.id not in self.results] if self.reply else []

    def _apply(self, entry: Entry) -> None:
        if isinstance(entry, Message):
            self.messages.append(entry)
            self.tokens += size([entry]) // CHARACTERS_PER_TOKEN
        match entry:
            case Said():
                self.opening, self.reply = entry if entry.brief else self.opening, None
            case Reply():
                self.reply, self.began, self.results = entry, set(), {}
                self.tokens = entry.context_tokens or self.tokens
            case Result():
                self.results[entry.call] = entry
            case Began():
                self.began.add(entry.call)
            case Primed():
                self.primer = entry.text
            case Trimmed():
                self._shorten(trimmed(self.messages, entry.kept))
            case Compacted():
                self._shorten([Said(entry.summary), *self.messages[len(self.messages) - entry.kept :]])

    def _shorten(self, messages: list[Message]) -> None:
        self.tokens = self.tokens * size(messages) // max(size(self.messages), 1)
        self.messages, self.shortenings = messages, self.shortenings + 1
