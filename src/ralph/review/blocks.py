"""A review's Markdown as a flat list of the blocks that matter: headings, labels, items, rows and prose."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from textwrap import dedent
from typing import Literal

from markdown_it import MarkdownIt
from markdown_it.token import Token

from ralph.errors import UnreadableReview
from ralph.review import vocabulary

LABEL_LEVEL = 7

_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table").disable(["inline", "reference"])
_LABEL = re.compile(r"[^\w*#>|`+-]{0,4}(?:(\*\*|__)([^*_]{1,60})\1:?|([^:*#>|`\s+-][^:|`]{0,40})(?::|$))(.*)")
_MARKER = re.compile(r"\s*(?:[-*+]|\d{1,9}[.)])[ \t]?(?:\[ \] )?")
_WRAPPERS = re.compile(r"(?i)</?(?:details|review)(?: open)?>|</(?:summary|b|strong|h\d)>")


@dataclass(frozen=True)
class Block:
    kind: Literal["heading", "item", "row", "prose", "verbatim"]
    text: str
    """A heading's words, or the block's source without its list marker."""
    source: str
    level: int = 0
    """A label such as `**Must fix:**` is a heading below all others."""
    cells: tuple[tuple[str, str], ...] = ()
    """A row's cells, each with its column's name."""
    rest: str = ""
    """What follows a label in its paragraph."""


def read_blocks(text: str) -> list[Block]:
    lines = dedent(re.sub(r"\r\n?", "\n", text.lstrip("\ufeff").replace("\xa0", " "))).split("\n")
    if all(line.startswith(">") or not line for line in lines):
        lines = [line[1:].removeprefix(" ") for line in lines]
    tokens = _MARKDOWN.parse("\n".join(lines))
    fences = [token for token in tokens if token.type == "fence"]
    if inner := _wrapped_review(lines, tokens):
        return read_blocks(inner)
    if any(_is_open(fence, lines) for fence in fences):
        raise UnreadableReview("A code fence is never closed, so the review is cut off or hides its findings.")
    fenced = {number for fence in fences for number in range(*_span(fence))}
    lines = [part for number, line in enumerate(lines) for part in ([line] if number in fenced else _set_apart(line))]
    return list(_blocks(_MARKDOWN.parse("\n".join(lines)), lines))


def _span(token: Token) -> tuple[int, int]:
    start, end = token.map or (0, 0)
    return start, end


def _wrapped_review(lines: Sequence[str], tokens: Sequence[Token]) -> str | None:
    """Models sometimes put their whole answer in one Markdown fence."""
    top = [token for token in tokens if token.level == 0 and token.nesting >= 0]
    if not top or top[0].type != "fence" or top[0].info.strip() not in ("", "md", "markdown"):
        return None
    inner = "\n".join(lines).strip().split("\n")
    whole = len(top) == 1 or top[0].info.strip()
    closed = len(inner) > 2 and inner[-1].strip() == top[0].markup
    return "\n".join(inner[1:-1]) if whole and closed and not inner[1].startswith(("```", "~~~")) else None


def _is_open(fence: Token, lines: Sequence[str]) -> bool:
    start, end = _span(fence)
    return fence.level == 0 and (end - start < 2 or not lines[end - 1].strip().startswith(fence.markup))


def split_label(line: str) -> tuple[str, str] | None:
    """`**Must fix:** none` as its label and the rest, if the label names a section."""
    if not (match := _LABEL.fullmatch(line)):
        return None
    label, rest = (match[2] or match[3]).strip(), match[4].strip()
    if re.fullmatch(r"\(\d+\):?", rest):
        label, rest = f"{label} {rest}", ""
    name = vocabulary.name_of(label)
    aside = not rest and any(words.fullmatch(name) for words in (vocabulary.ASIDE, vocabulary.SETTLED))
    return (label, rest.lstrip(":—–- ") or rest) if aside or vocabulary.severity_of(label) else None


def _set_apart(line: str) -> list[str]:
    """Markdown runs a label or a bullet character into the paragraph above it."""
    line = _WRAPPERS.sub("", re.sub(r"(?i)^\s*(?:<details(?: open)?>)?<summary>(?:<(?:b|strong)>)?", "## ", line))
    line = re.sub(r"^(#{2,6})(?=[^#\s])", r"\1 ", re.sub(r"^( {0,8})[•◦▪] ?", r"\1- ", line))
    if (tag := re.match(r"\[([\w -]{2,25})\] \S", line)) and vocabulary.severity_of(tag[1]):
        return [f"- {line}"]
    return ["", line] if split_label(line) else [line]


def _blocks(tokens: Sequence[Token], lines: Sequence[str]) -> Iterator[Block]:
    columns: list[str] = []
    for index, token in enumerate(tokens):
        if token.nesting < 0 or token.level > 2 or not token.map:
            continue
        source = "\n".join(lines[slice(*_span(token))]).rstrip()
        if token.type == "heading_open":
            yield from _heading(token, tokens[index + 1].content, source)
        elif token.type == "list_item_open" and token.level == 1:
            first, _, rest = source.partition("\n")
            yield Block("item", f"{_MARKER.sub('', first, count=1).strip()}\n{dedent(rest)}".strip(), source)
        elif token.type == "tr_open":
            cells = _cells(tokens, index)
            if tokens[index - 1].type == "thead_open":
                columns = [vocabulary.name_of(cell) for cell in cells]
                yield Block("verbatim", "", "\n".join(lines[token.map[0] : token.map[0] + 2]))
            else:
                yield Block("row", " ".join(cells), source, cells=tuple(zip(columns, cells, strict=False)))
        elif token.level == 0 and token.type == "paragraph_open":
            yield from _paragraph(source)
        elif token.level == 0 and token.type == "blockquote_open":
            yield Block("prose", re.sub(r"(?m)^ {0,3}> ?", "", source), source)
        elif token.level == 0 and token.type in ("fence", "code_block"):
            yield Block("verbatim", token.content, source)


def _heading(token: Token, text: str, source: str) -> Iterator[Block]:
    # `None.` directly above a rule is a heading to Markdown, and prose to its author.
    if token.markup == "-" and not vocabulary.severity_of(text) and (text.endswith(".") or vocabulary.says_none(text)):
        yield from _paragraph(text)
    else:
        yield Block("heading", text, source, int(token.tag[1]))


def _paragraph(source: str) -> Iterator[Block]:
    first, _, others = source.strip().partition("\n")
    if vocabulary.PLACEHOLDER.fullmatch(source.strip()):
        return
    if label := split_label(first):
        yield Block("heading", label[0], source, LABEL_LEVEL, rest=f"{label[1]}\n{others}".strip())
    else:
        yield Block("prose", source.strip(), source)


def _cells(tokens: Sequence[Token], index: int) -> list[str]:
    cells = []
    while tokens[index].type != "tr_close":
        if tokens[index].type == "inline":
            cells.append(tokens[index].content)
        index += 1
    return cells
