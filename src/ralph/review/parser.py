"""Reads a review in the shapes that models write. Where it cannot be sure that one is clean, it refuses."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from ralph.errors import UnreadableReview
from ralph.review import vocabulary
from ralph.review.blocks import LABEL_LEVEL, Block, read_blocks
from ralph.review.findings import Finding, Review, Severity, by_severity
from ralph.review.sections import findings_in, is_empty_marker, lists_findings
from ralph.review.vocabulary import ASIDE, SETTLED, UNGRADED, name_of, severity_of, stated_count, verdict_of

MAX_CHARACTERS = 1_000_000

_TAG = re.compile(
    r"(?s)(?:\d{1,4}[.)] )?[^\w\[(*]{0,4}(\*\*)?[^\w\[(]{0,4}(?:[\[(]([\w -]{2,25})[\])]:?"
    r"|([A-Za-z][\w -]{1,24}?)(?: ?#?\d{1,3}| \(\d+\))?(?:\*\*:?|:(?:\*\*)?| [—–-] ))\s*(.*)"
)
_GRADE = re.compile(r"(?im)^[-*> ]{0,6}(?:severity|priority)\**:[* ]{0,4}([^|\n]{1,40})")
_DOUBT = re.compile(r"(?i)\b(?:but|however|must(?! be fixed)|should|needs?|bugs?|missing|fails?|broken|not|unable)\b")


@dataclass
class _Section:
    level: int
    name: str
    severity: Severity | None = None
    stated: int | None = None
    settled: bool = False
    """It is about an earlier round's findings."""
    titled: bool = False
    """Its first block is what its heading says after the severity: a finding's title, or a remark."""
    blocks: list[Block] = field(default_factory=list)


def parse_review(text: str) -> Review:
    """The findings in `text`. Raises `UnreadableReview` unless it lists some or says that nothing must be fixed."""
    if len(text) > MAX_CHARACTERS:
        raise UnreadableReview(f"The review is over the limit of {MAX_CHARACTERS:,} characters.")
    if not text.strip():
        raise UnreadableReview("The review is empty.")
    sections = [graded for section in _outline(read_blocks(text)) for graded in _with_own_grades(section)]
    findings = by_severity(_findings(sections))
    verdicts = set(_verdicts(sections))
    approved = True in verdicts or any(_is_cleared(s) for s in sections if s.severity is Severity.MUST)
    review = Review(findings, approved or any(finding.severity is Severity.MUST for finding in findings))
    if not review.must_fix and not review.should_fix and (doubt := _doubt(sections, verdicts, approved, text)):
        raise UnreadableReview(doubt)
    return review


def _outline(blocks: list[Block]) -> list[_Section]:
    """Sort the blocks into sections. A finding's own heading stays in the section of its severity."""
    sections = [_Section(0, "")]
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


def _is_finding(heading: Block, current: _Section) -> bool:
    """A heading with a place belongs to the severity above it, whatever its level."""
    placed = heading.text.startswith("[") and not _tagged(heading) and not severity_of(heading.text)
    numbered = current.level == LABEL_LEVEL and heading.level > 2 and re.match(r"\d+[.)] ", heading.text)
    return bool(current.severity and (placed or numbered or is_empty_marker(heading)))


def _opens(heading: Block, stack: list[_Section]) -> _Section | None:
    name, severity = name_of(heading.text), severity_of(heading.text)
    parents = [section for section in stack if section.level < heading.level]
    graded = any(section.severity for section in parents)
    if _is_label(heading):
        return _label_section(heading, stack[-1], graded)
    if _is_finding(heading, stack[-1]):
        return None
    settled = any(section.settled for section in parents) or (heading.level > 1 and bool(SETTLED.fullmatch(name)))
    if settled:
        return _Section(heading.level, name, settled=True, blocks=[replace(heading, kind="prose")])
    if severity and (not graded or severity_of(heading.text, strict=True) or heading.level <= 2):
        return _Section(heading.level, name, severity, stated_count(heading.text))
    if graded and not (ASIDE.fullmatch(name) and heading.level == parents[-1].level + 1):
        return None
    if tag := _tagged(heading):
        return _Section(heading.level, name, tag[0], titled=True, blocks=[replace(heading, text=tag[1])])
    inherited = parents[-1].name if UNGRADED.fullmatch(parents[-1].name) and not ASIDE.fullmatch(name) else name
    return _Section(heading.level, inherited, blocks=[heading])


def _label_section(label: Block, current: _Section, graded: bool) -> _Section | None:
    rest, severity = label.rest, severity_of(label.text)
    # `**Suggestion:** …` is part of a finding, and `**Important:** …` part of a note.
    if not severity_of(label.text, strict=True) and (graded or (rest and ASIDE.fullmatch(current.name))):
        return None
    section = _Section(LABEL_LEVEL, name_of(label.text), severity, stated_count(label.text))
    section.settled = bool(SETTLED.fullmatch(section.name))
    return _filled(section, rest)


def _filled(section: _Section, rest: str) -> _Section:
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


def _with_own_grades(section: _Section) -> Iterator[_Section]:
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
            yield _Section(LABEL_LEVEL, "", tag[0], blocks=[block])
        else:
            yield _filled(_Section(LABEL_LEVEL, "", tag[0]), tag[1])
    yield replace(section, blocks=rest)


def _is_plainly_graded(block: Block) -> bool:
    return bool(re.match(r"(?:must|should)[ -]fix|block(?:ing|er)", vocabulary.plain(block.text)))


def _findings(sections: list[_Section]) -> Iterator[Finding]:
    for section in sections:
        if section.severity:
            yield from findings_in([block for block in section.blocks if not _is_verdict(block)], section.severity)


def _is_verdict(block: Block) -> bool:
    labelled = re.match(r"(?:final |overall )?verdict\b", vocabulary.plain(block.text))
    bare = len(block.text) < 30 and verdict_of(block.text) and not is_empty_marker(block)
    return block.kind == "prose" and bool(labelled or bare)


def _verdicts(sections: list[_Section]) -> Iterator[bool]:
    for section in sections:
        labelled = bool(re.search(r"verdict|conclusion|decision|recommendation", section.name))
        # "No issues" under Nitpicks, or under Security, says nothing about the whole change.
        general = labelled or section.level <= 1 or bool(ASIDE.fullmatch(section.name))
        for block in section.blocks:
            for line in block.text.split("\n") if block.kind in ("heading", "prose", "item") else ():
                verdict = verdict_of(line, labelled=labelled)
                explicit = re.match(r"(?:final |overall )?verdict|approved|lgtm", vocabulary.plain(line))
                if verdict is False or (verdict and ((general and not section.severity) or explicit)):
                    yield verdict


def _is_cleared(section: _Section) -> bool:
    return section.stated == 0 or any(map(is_empty_marker, section.blocks))


def _doubt(sections: list[_Section], verdicts: set[bool], approved: bool, text: str) -> str | None:
    """Why a review that lists nothing serious is still not an approval."""
    serious = [section for section in sections if section.severity in (Severity.MUST, Severity.SHOULD)]
    if False in verdicts:
        return "The verdict asks for changes, but no Must Fix or Should Fix is listed."
    if not approved:
        return "The review does not say that nothing must be fixed."
    if any(section.stated for section in serious):
        return "The review counts findings that it does not list."
    if True not in verdicts and not all(map(_is_cleared, serious)):
        return "A section has neither findings nor `None.`, so the review may be cut off."
    if not serious and _DOUBT.search(text) and not any(section.severity for section in sections):
        return "The review approves with reservations that have no severity."
    for section in (section for section in sections if not section.severity):
        if section.settled and any(vocabulary.STILL_OPEN.search(block.source) for block in section.blocks):
            return "An earlier finding is said to be still open, but is not listed under a severity."
        if not section.settled and any(_is_ungraded(block, section) for block in section.blocks):
            return "The review lists findings without a severity."
    return None


def _is_ungraded(block: Block, section: _Section) -> bool:
    if block.kind == "heading" and re.match(r"\[[^\]]*\.\w+:\d", block.text):
        return True
    listed = block.kind in ("item", "row") or (block.kind == "heading" and name_of(block.text) != section.name)
    return listed and bool(UNGRADED.fullmatch(section.name)) and not is_empty_marker(block)
