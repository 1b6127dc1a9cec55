"""A review's blocks, sorted into sections that each have one severity or none."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from ralph.review import vocabulary
from ralph.review.blocks import LABEL_LEVEL, Block, read_blocks
from ralph.review.findings import Severity
from ralph.review.sections import is_empty_marker, lists_findings
from ralph.review.vocabulary import ASIDE, SETTLED, UNGRADED, name_of, severity_of, stated_count

_TAG = re.compile(
    r"(?s)(?:\d{1,4}[.)] )?[^\w\[(*]{0,4}(\*\*)?[^\w\[(]{0,4}(?:[\[(]([\w -]{2,25})[\])]:?"
    r"|([A-Za-z][\w -]{1,24}?)(?: ?#?\d{1,3}| \(\d+\))?(?:\*\*:?|:(?:\*\*)?| [—–-] ))\s*(.*)"
)
_GRADE = re.compile(r"(?im)^[-*> ]{0,6}(?:severity|priority)\**:[* ]{0,4}([^|\n]{1,40})")


@dataclass
class Section:
    level: int
    name: str
    severity: Severity | None = None
    stated: int | None = None
    settled: bool = False
    """It is about an earlier round's findings."""
    titled: bool = False
    """Its first block is what its heading says after the severity: a finding's title, or a remark."""
    blocks: list[Block] = field(default_factory=list)


def sections_of(text: str) -> list[Section]:
    return [graded for section in _outline(read_blocks(text)) for graded in _with_own_grades(section)]


def _outline(blocks: list[Block]) -> list[Section]:
    """Sort the blocks into sections. A finding's own heading stays in the section of its severity."""
    sections = [Section(0, "")]
    stack = sections[:]
    for block in blocks:
        opened = _opens(block, stack) if block.kind == "heading" else None
        if block.kind == "heading" and block.level < LABEL_LEVEL and not _is_finding(block, stack[-1]):
            stack = [section for section in stack if section.level < block.level]
        if opened:
            stack = [*(section for section in stack if section.level < opened.level), opened]
            sections.append(opened)
        else:
            stack[-1].blocks.append(replace(block, kind="prose", text=block.source) if _is_label(block) else block)
    return sections


def _is_label(block: Block) -> bool:
    return block.level == LABEL_LEVEL


def _is_finding(heading: Block, current: Section) -> bool:
    """A heading with a place belongs to the severity above it, whatever its level."""
    placed = heading.text.startswith("[") and not _tagged(heading) and not severity_of(heading.text)
    numbered = current.level == LABEL_LEVEL and heading.level > 2 and re.match(r"\d+[.)] ", heading.text)
    return bool(current.severity and (placed or numbered or is_empty_marker(heading)))


def _opens(heading: Block, stack: list[Section]) -> Section | None:
    name, severity = name_of(heading.text), severity_of(heading.text)
    parents = [section for section in stack if section.level < heading.level]
    graded = any(section.severity for section in parents)
    if _is_label(heading):
        return _label_section(heading, stack[-1], graded)
    if _is_finding(heading, stack[-1]):
        return None
    settled = any(section.settled for section in parents) or (heading.level > 1 and bool(SETTLED.fullmatch(name)))
    if settled:
        return Section(heading.level, name, settled=True, blocks=[replace(heading, kind="prose")])
    if severity and (not graded or severity_of(heading.text, strict=True) or heading.level <= 2):
        return Section(heading.level, name, severity, stated_count(heading.text))
    if graded and not (ASIDE.fullmatch(name) and heading.level == parents[-1].level + 1):
        return None
    if tag := _tagged(heading):
        return Section(heading.level, name, tag[0], titled=True, blocks=[replace(heading, text=tag[1])])
    inherited = parents[-1].name if UNGRADED.fullmatch(parents[-1].name) and not ASIDE.fullmatch(name) else name
    return Section(heading.level, inherited, blocks=[heading])


def _label_section(label: Block, current: Section, graded: bool) -> Section | None:
    rest, severity = label.rest, severity_of(label.text)
    # `**Suggestion:** …` is part of a finding, and `**Important:** …` part of a note.
    if not severity_of(label.text, strict=True) and (graded or (rest and ASIDE.fullmatch(current.name))):
        return None
    section = Section(LABEL_LEVEL, name_of(label.text), severity, stated_count(label.text))
    section.settled = bool(SETTLED.fullmatch(section.name))
    return _filled(section, rest)


def _filled(section: Section, rest: str) -> Section:
    """What follows a label is a count, or the start of its section."""
    first, _, others = rest.partition("\n")
    if (number := stated_count(first)) is not None and vocabulary.plain(first)[0].isdigit():
        section.stated, rest = number, others
    if rest.strip():
        listed = re.match(r"\s*(?:[-*+]|\d+[.)]) ", rest)
        section.blocks += read_blocks(rest) if listed else [Block("item", rest.strip(), rest.strip())]
    return section


def _tagged(block: Block) -> tuple[Severity, str] | None:
    """The severity and the rest of `[Must Fix] title` or `**Critical:** title`."""
    if block.kind == "row":
        cells = [cell for name, cell in block.cells if name in ("severity", "priority", "level")] or [block.cells[0][1]]
        severity = severity_of(cells[0])
        return (severity, " ".join(cell for _, cell in block.cells if cell != cells[0])) if severity else None
    if block.kind != "verbatim" and (match := _TAG.fullmatch(block.text)):
        severity = severity_of(match[2] or match[3])
        return (severity, match[4].removeprefix("**").strip()) if severity else None
    suffix = block.kind in ("heading", "item") and re.search(r"[\[(]([\w -]{2,25})[\])]\W{0,4}$", block.text[:300])
    severity = severity_of(suffix[1], strict=block.kind == "item") if suffix else None
    return (severity, block.text) if severity else None


def _with_own_grades(section: Section) -> Iterator[Section]:
    """Outside a severity's section, an item may carry its own."""
    if section.titled and section.level <= 2 and lists_findings(section.blocks[1:]):
        section = replace(section, blocks=section.blocks[1:])
    if section.severity or section.settled:
        yield section
        return
    grade = _GRADE.search("\n".join(block.source for block in section.blocks if block.kind != "verbatim"))
    if grade and section.level > 1 and len(_GRADE.findall(grade.string)) == 1 and (severity := severity_of(grade[1])):
        yield replace(section, severity=severity)
        return
    rest = []
    for block in section.blocks:
        tag = _tagged(block) if block.kind in ("item", "row") else None
        if not tag and block.kind == "item" and (own := _GRADE.search(block.text)) and (named := severity_of(own[1])):
            tag = named, block.text
        if not tag or (ASIDE.fullmatch(section.name) and not _is_plainly_graded(block)):
            rest.append(block)
        elif block.kind == "row" and stated_count(tag[1]) is None:
            yield Section(LABEL_LEVEL, "", tag[0], blocks=[block])
        else:
            yield _filled(Section(LABEL_LEVEL, "", tag[0]), tag[1])
    yield replace(section, blocks=rest)


def _is_plainly_graded(block: Block) -> bool:
    return bool(re.match(r"(?:must|should)[ -]fix|block(?:ing|er)", vocabulary.plain(block.text)))
