"""The findings among the blocks under one severity's heading."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from ralph.review import vocabulary
from ralph.review.blocks import LABEL_LEVEL, Block
from ralph.review.findings import Finding, Severity
from ralph.review.headings import find_place, first_sentence, is_place, split_heading, without_bold

_PLACE_COLUMNS = ("file", "files", "location", "path", "where", "file line")
_SKIPPED_COLUMNS = ("", "id", "no", "line", "lines", "severity", "priority", "level", *_PLACE_COLUMNS)
_TITLE_COLUMNS = ("title", "issue", "finding", "problem", "summary", "description")
_FIELD = re.compile(
    r"(?i)\W{0,4}(?:file|location|where|lines?|fix|suggested fix|why|evidence|impact|problem|issue|suggestion"
    r"|recommendation|details?|severity|example)\**:"
)


def findings_in(blocks: Sequence[Block], severity: Severity) -> Iterator[Finding]:
    for head, *body in _groups(blocks):
        items = [block for block in body if block.kind == "item" and not _FIELD.match(block.text)]
        if head.kind == "heading" and is_place(head.text) and items:
            yield from (finding_of(item, [], severity, head.text.strip("`* ")) for item in items)
        elif not is_empty_marker(head):
            yield finding_of(head, body, severity)


def is_empty_marker(block: Block) -> bool:
    if block.kind == "row":
        return all(vocabulary.says_none(cell) or cell.isdigit() for _, cell in block.cells)
    if block.kind == "heading":
        return vocabulary.heading_says_none(block.text) and "`" not in block.text
    nested = re.search(r"\n\s*(?:[-*+]|\d+[.)]) ", block.text)
    return block.kind != "verbatim" and not nested and vocabulary.says_none(block.text)


def _groups(blocks: Sequence[Block]) -> list[list[Block]]:
    """Each finding's first block, followed by those that explain it."""
    groups: list[list[Block]] = []
    for index, block in enumerate(blocks):
        following = blocks[index + 1] if index + 1 < len(blocks) else None
        if not groups and (_is_table_header(block) or _introduces(block, following)):
            continue
        if not groups or _starts_finding(block, groups[-1][0]):
            groups.append([block])
        else:
            groups[-1].append(block)
    return groups


def _introduces(block: Block, following: Block | None) -> bool:
    if block.kind != "prose" or _has_lead(block) or not following or is_empty_marker(following):
        return False
    return following.kind in ("item", "heading") or _is_table_header(following)


def _is_table_header(block: Block) -> bool:
    return block.kind == "verbatim" and not block.text


def _has_lead(block: Block) -> bool:
    if block.kind != "prose" or _FIELD.match(block.text) or vocabulary.verdict_of(block.text) is not None:
        return False
    return bool(re.match(r"[^\w*]{0,4}\*\*", block.text) or split_heading(block.text[:400])[0])


def _starts_finding(block: Block, head: Block) -> bool:
    if block.kind == "heading" and block.level < LABEL_LEVEL:
        return head.kind != "heading" or block.level <= head.level or is_empty_marker(head)
    if is_empty_marker(head):
        return block.kind in ("item", "row") or _has_lead(block) or bool(vocabulary.RESERVATION.match(block.text))
    if head.kind == "heading":
        return False
    if block.kind in ("item", "row"):
        return not _has_lead(head) and not (_FIELD.match(block.text) and not _FIELD.match(head.text))
    return _has_lead(block)


def finding_of(head: Block, body: Sequence[Block], severity: Severity, place: str | None = None) -> Finding:
    if head.kind == "row":
        return _row(head, severity)
    explanation = _joined(body)
    lead = re.split(r"\n\s*\n|\n\s*(?:[-*+] |\d+[.)] |```)", head.text, maxsplit=1)[0]
    found, rest = split_heading(lead)
    if head.kind == "heading":
        title = without_bold(rest)
    else:
        title = first_sentence(rest)
        if without_bold(rest).rstrip(".") != title or lead != head.text:
            explanation = f"{head.text}\n\n{explanation}".strip()
    title = title or first_sentence(" ".join(explanation.split())) or found or "Untitled"
    return Finding(severity, title, explanation, found or place or find_place(f"{head.text}\n{explanation}"))


def _joined(blocks: Sequence[Block]) -> str:
    """A table's rows and a list's items have no blank lines between them."""
    parts = [block.source for block in blocks[:1]]
    for before, block in pairwise(blocks):
        parts += ["\n" if block.kind == "row" or before.kind == block.kind == "item" else "\n\n", block.source]
    return "".join(parts)


def lists_findings(blocks: Sequence[Block]) -> bool:
    """Whether these blocks are a section's findings, rather than the explanation of one."""
    first = blocks[0] if blocks else None
    return bool(
        first and not _FIELD.match(first.text) and (first.kind in ("item", "heading") or is_empty_marker(first))
    )


def _row(row: Block, severity: Severity) -> Finding:
    cells = dict(row.cells)
    place = next((cells[name].strip("`* ") for name in _PLACE_COLUMNS if cells.get(name)), None)
    if place and (line := cells.get("line") or cells.get("lines")):
        place = f"{place}:{line}"
    texts = [cell for name, cell in row.cells if name not in _SKIPPED_COLUMNS and cell] or [row.text]
    lead = next((cells[name] for name in _TITLE_COLUMNS if cells.get(name)), texts[0])
    return Finding(severity, first_sentence(lead), "\n\n".join(texts), place or find_place(row.text))
