"""Markdown that is drawn as it arrives."""

import re

from markdown_it import MarkdownIt
from rich.console import Console, ConsoleOptions, RenderResult
from rich.markdown import Markdown
from rich.segment import Segment

from ralph.secrets import Secrets
from ralph.text import printable

_BLOCKS = MarkdownIt().enable("table").disable("inline")
_LIVE_CHARACTERS = 6000


class Prose:
    """A model's text. A link's address is shown, as it could lead anywhere; so is HTML, which rich would drop."""

    def __init__(self, text: str) -> None:
        self._markdown = Markdown("", hyperlinks=False, code_theme="ansi_dark")
        parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
        self._markdown.parsed = parser.parse(printable(Secrets().redact(text)))
        # An entity such as `&#x202e;` becomes a character only now.
        for token in (child for block in self._markdown.parsed for child in block.children or ()):
            token.content = printable(token.content)

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        lines = console.render_lines(self._markdown, options.update(height=None), pad=False)
        while lines and not any(segment.text.strip() for segment in lines[0]):
            lines.pop(0)
        for line in lines:
            yield from (*line, Segment.line())


class Stream:
    """Only its last block can still change, so only that is drawn again and again."""

    def __init__(self) -> None:
        self._open = ""
        self._checked = 0

    def add(self, text: str) -> str:
        """Returns the blocks that are now complete."""
        self._open += text
        # A long block is looked at less and less often, which keeps the total linear.
        if "\n" not in text or len(self._open) < self._checked * 1.1:
            return ""
        *lines, partial = re.split(r"(?<=\n)", self._open.replace("\r", ""))
        starts = [token.map[0] for token in _BLOCKS.parse("".join(lines)) if token.level == 0 and token.map]
        last = starts[-1] if starts else 0
        self._open = "".join([*lines[last:], partial])
        self._checked = len(self._open)
        return "".join(lines[:last])

    def finish(self) -> str:
        rest, self._open, self._checked = self._open, "", 0
        return rest

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        lines = console.render_lines(Prose(self._open[-_LIVE_CHARACTERS:]), options.update(height=None), pad=False)
        # What scrolls off the screen could not be erased again.
        for line in lines[-max(1, console.height - 3) :]:
            yield from (*line, Segment.line())
