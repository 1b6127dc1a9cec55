"""What a scripted model is asked, and what it can answer."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ralph.review.findings import Finding, Review, Severity
from ralph.review.headings import split_heading

Block = dict[str, Any]


class Call:
    """A tool call: `Call("read_file", path="a.py")`."""

    def __init__(self, name: str, /, **arguments: object) -> None:
        self.name = name
        self.arguments = arguments


@dataclass(frozen=True)
class Reply:
    text: str = ""
    calls: Sequence[Call] = ()
    stop_reason: str | None = None
    """By default `tool_use` or `end_turn`."""
    thinking: str = ""
    delay: float = 0
    """Seconds before it starts."""
    broken: bool = False
    """The stream ends before the reply does."""


@dataclass(frozen=True)
class Fault:
    """An HTTP error."""

    status: int
    message: str = "A scripted fault."
    headers: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Request:
    """The body of a request to the Messages API."""

    body: Block

    @property
    def system(self) -> str:
        return "\n".join(block["text"] for block in blocks(self.body.get("system", [])))

    @property
    def messages(self) -> list[Block]:
        return list(self.body["messages"])

    @property
    def tools(self) -> list[str]:
        return [tool["name"] for tool in self.body.get("tools", [])]

    @property
    def role(self) -> str:
        """`reviewer` if it is told to write a review's sections, and otherwise `developer`."""
        return "reviewer" if "## Must Fix" in self.system else "developer"

    @property
    def last(self) -> str:
        """The text and the tool results that have come since the model last spoke."""
        start = max((at + 1 for at, turn in enumerate(self.messages) if turn["role"] == "assistant"), default=0)
        return _text(self.messages[start:])

    @property
    def text(self) -> str:
        """The whole conversation."""
        return _text(self.messages)


def blocks(content: str | list[Block]) -> list[Block]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _text(turns: Sequence[Block]) -> str:
    def of(block: Block) -> str:
        if block["type"] == "tool_result":
            return "\n".join(map(of, blocks(block.get("content", ""))))
        return str(block.get("text", json.dumps(block.get("input", ""))))

    return "\n".join(of(block) for turn in turns for block in blocks(turn["content"]))


Answer = str | Call | Sequence[Call] | Reply | Fault
Responder = Callable[[Request], Answer]
Script = Sequence[Answer | Responder] | Responder


def review(must: Sequence[str] = (), should: Sequence[str] = (), nit: Sequence[str] = ()) -> str:
    """A review with these findings, each as `[path:line] title`."""
    graded = (
        (severity, split_heading(text))
        for severity, texts in zip(Severity, (must, should, nit), strict=True)
        for text in texts
    )
    return Review(tuple(Finding(severity, title, location=place) for severity, (place, title) in graded)).markdown()


CLEAN = review()
