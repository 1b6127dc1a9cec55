"""A Markdown checklist. Boxes are found line by line, since people write many that CommonMark would not list."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise
from textwrap import dedent

from markdown_it import MarkdownIt
from markdown_it.token import Token

from ralph.errors import UsageError
from ralph.text import ESCAPES, decode, digest, one_line
from ralph.work.items import Item

MAX_LINES = 20_000
_CODES = rf"(?:{ESCAPES.pattern})*+"
_GAP = rf"[^\S\r\n]|{ESCAPES.pattern}"
_LEAD = rf"\ufeff?(?:{_GAP}|>)*+(?:(?:[-*+•–]|\d{{1,9}}[.)]|#{{1,6}})(?:{_GAP})*+){{0,2}}"
_MARK = r"\s{0,2}+(?:[xXхХ]|[^\w\s\]\x1b]\ufe0f?)?\s{0,2}"
_BOX = re.compile(rf"({_LEAD})\[{_CODES}({_MARK}){_CODES}\](?![(\[:])\s*(.*)")
_TICK = re.compile(rf"(?m)^({_LEAD})\[[xX]\](?![(\[:])")
_TICKS = "xXхХ×✓✔☑✅"
_MARKDOWN = MarkdownIt("commonmark", {"maxNesting": 40}).disable(["code", "inline"])


@dataclass(frozen=True)
class Checklist:
    file: str
    optional: str = ""
    """Headings, between commas, whose boxes are not work."""
    may_be_empty: bool = False

    def parse(self, data: bytes) -> Sequence[Item]:
        return _parse(self, data)

    def mark(self, data: bytes, item: Item, done: bool) -> bytes:
        lines = data.splitlines(keepends=True)
        box = _BOX.match(line := lines[item.place].decode())
        assert box
        lines[item.place] = f"{line[: box.start(2)]}{'x' if done else ' '}{line[box.end(2) :]}".encode()
        return b"".join(lines)

    def prose(self, data: bytes) -> str:
        return _outline(self, _unticked(decode(data, self.file))).prose


@dataclass(frozen=True)
class _Outline:
    items: Sequence[tuple[Item, Item]]
    """Each as it is written, and ticked."""
    prose: str


def _unticked(text: str) -> str:
    """A tick changes nothing else, so a long plan is parsed once and not after every task."""
    return _TICK.sub(r"\1[ ]", text)


@lru_cache(maxsize=4)
def _parse(checklist: Checklist, data: bytes) -> Sequence[Item]:
    text = decode(data, checklist.file)
    lines, outline = text.split("\n"), _outline(checklist, _unticked(text))
    return [ticked if _TICK.match(lines[item.place]) else item for item, ticked in outline.items]


@lru_cache(maxsize=2)
def _outline(checklist: Checklist, text: str) -> _Outline:
    if "\0" in text:
        raise UsageError(f"{checklist.file} holds NUL bytes, as UTF-16 does. Save it as UTF-8.")
    if text.count("\n") > MAX_LINES:
        raise UsageError(f"{checklist.file} is over the limit of {MAX_LINES:,} lines. Split it.")
    lines, tokens = text.split("\n"), _MARKDOWN.parse(text)
    hidden = {number for token in tokens for number in _hidden(token, lines, checklist.file)}
    boxes = {n: box for n, line in enumerate(lines) if n not in hidden and (box := _BOX.match(line)) and box[3]}
    if not boxes and not checklist.may_be_empty:
        raise UsageError(f"{checklist.file} has no tasks. Write each on a line of its own: - [ ] what to do")
    headings = {
        token.map[0]: (int(token.tag[1]), one_line(words.content))
        for token, words in pairwise(tokens)
        if token.map and token.type == "heading_open"
    }
    starts = boxes.keys() | headings.keys()
    bodies = {number: _body(lines, number, starts) for number in boxes}
    items = _items(checklist, lines, boxes, headings, bodies)
    taken = {number for body in bodies.values() for number in body}
    prose = re.sub(r"\n{3,}", "\n\n", "\n".join(line for n, line in enumerate(lines) if n not in taken))
    return _Outline([(item, replace(item, done=True)) for item in items], prose.strip())


def _hidden(token: Token, lines: Sequence[str], file: str) -> range:
    """The lines of a code block or a comment. One that was never closed would hide the rest of the plan."""
    comment = token.type == "html_block" and token.content.lstrip().startswith("<!--")
    if not token.map or not (comment or token.type == "fence"):
        return range(0)
    span = range(*token.map)
    if comment:
        closed = "-->" in token.content
    else:
        reopened = re.search(rf"(?m)^ *{token.markup}\w", token.content)
        closed = token.content.count("\n") == len(span) - 2 and token.markup in lines[span[-1]] and not reopened
    if not closed and any(_BOX.match(lines[number]) for number in span):
        what = "comment" if comment else "code block"
        raise UsageError(f"{file}, line {span[0] + 1}: this {what} is never closed, and hides tasks. Close it.")
    return span


def _indent(line: str) -> int:
    return len(line.expandtabs(4)) - len(line.expandtabs(4).lstrip())


def _body(lines: Sequence[str], first: int, starts: set[int]) -> range:
    """A box's line, and those that belong to it: indented ones, or all up to the next box or heading for a heading."""
    end, depth = first + 1, -1 if lines[first].startswith("#") else _indent(lines[first])
    while end < len(lines) and end not in starts and (not lines[end].strip() or _indent(lines[end]) > depth):
        end += 1
    return range(first, end)


def _items(
    checklist: Checklist,
    lines: Sequence[str],
    boxes: dict[int, re.Match[str]],
    headings: dict[int, tuple[int, str]],
    bodies: dict[int, range],
) -> Iterator[Item]:
    optional = {_plain(name) for name in checklist.optional.split(",") if name.strip()}
    section: list[tuple[int, str]] = []
    above: list[tuple[int, str]] = []
    seen: Counter[str] = Counter()
    for number in sorted({*boxes, *headings}):
        if heading := headings.get(number):
            section, above = [*(outer for outer in section if outer[0] < heading[0]), heading], []
        if not (box := boxes.get(number)) or any(_plain(name) in optional for _, name in section):
            continue
        under = section[-1][1] if section and not heading else ""
        seen[key := digest(under, box[3].strip())] += 1
        id, depth = f"{key}-{seen[key]}", -1 if heading else _indent(lines[number])
        above = [outer for outer in above if outer[0] < depth - 1 or outer[0] < 0]
        details = dedent("\n".join(lines[at] for at in bodies[number][1:])).strip()
        text = f"{box[3].strip()}\n{details}".strip()
        done = _is_ticked(box[2].strip(), f"{checklist.file}, line {number + 1}")
        yield Item(id, one_line(box[3]), done, number, text, above[-1][1] if above else None, section=under)
        above.append((depth, id))


def _plain(heading: str) -> str:
    """Without case, numbering, emoji and a remark in brackets."""
    return " ".join(re.findall(r"[^\W\d_]+", heading.partition("(")[0].casefold()))


def _is_ticked(mark: str, where: str) -> bool:
    if mark and mark[0] not in _TICKS:
        raise UsageError(f"{where}: [{one_line(mark)}] is neither open nor done. Write [ ] or [x].")
    return bool(mark)
