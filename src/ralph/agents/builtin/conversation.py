"""A conversation as an append-only file, so that saving a turn costs the size of that turn."""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, TypeAdapter

from ralph.storage import Lines

VERSION = 1
_KEPT_RESULTS = 3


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
class Trimmed:
    """From here on, the output of all but the last few calls before this is not sent."""

    kind: Literal["trimmed"] = "trimmed"


Message = Said | Reply | Result
Entry = Said | Reply | Result | Began | Trimmed
_ENTRY: TypeAdapter[Entry] = TypeAdapter(Annotated[Entry, Field(discriminator="kind")])


class Conversation:
    def __init__(self, path: Path) -> None:
        self._lines = Lines(path, VERSION)
        self.messages: list[Message] = []
        """What the model is sent."""
        self.brief: str | None = None
        self.reply: Reply | None = None
        """The model's last reply, unless something has been said since."""
        self.began: set[str] = set()
        self.results: dict[str, Result] = {}
        for record in self._lines:
            self._apply(_ENTRY.validate_python(record))

    def add(self, entry: Entry) -> None:
        # Through bytes, which drops the lone surrogates that providers refuse.
        record = json.loads(json.dumps(entry, default=vars, ensure_ascii=False).encode(errors="replace"))
        self._lines.append(record)
        self._apply(_ENTRY.validate_python(record))

    @property
    def unanswered(self) -> list[Call]:
        return [call for call in self.reply.calls if call.id not in self.results] if self.reply else []

    def _apply(self, entry: Entry) -> None:
        match entry:
            case Said():
                self.brief, self.reply = entry.brief or self.brief, None
            case Reply():
                self.reply, self.began, self.results = entry, set(), {}
            case Result():
                self.results[entry.call] = entry
            case Began():
                self.began.add(entry.call)
            case Trimmed():
                results = [(at, old) for at, old in enumerate(self.messages) if isinstance(old, Result)]
                for at, old in results[:-_KEPT_RESULTS]:
                    self.messages[at] = replace(old, text="[Dropped to make room. Call again if you need it.]")
        if isinstance(entry, Message):
            self.messages.append(entry)
