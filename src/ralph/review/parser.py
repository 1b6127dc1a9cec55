"""Reads a review in the shapes that models write. Where it cannot be sure that one is clean, it refuses."""

import re
from collections.abc import Iterator

from ralph.errors import UnreadableReview
from ralph.review import vocabulary
from ralph.review.blocks import Block
from ralph.review.findings import Finding, Review, Severity, by_severity
from ralph.review.outline import Section, sections_of
from ralph.review.sections import findings_in, is_empty_marker
from ralph.review.vocabulary import ASIDE, UNGRADED, name_of, verdict_of

MAX_CHARACTERS = 1_000_000

_DOUBT = re.compile(r"(?i)\b(?:but|however|must(?! be fixed)|should|needs?|bugs?|missing|fails?|broken|not|unable)\b")


def parse_review(text: str) -> Review:
    """The findings in `text`. Raises `UnreadableReview` unless it lists some or says that nothing must be fixed."""
    if len(text) > MAX_CHARACTERS:
        raise UnreadableReview(f"The review is over the limit of {MAX_CHARACTERS:,} characters.")
    if not text.strip():
        raise UnreadableReview("The review is empty.")
    sections = sections_of(text)
    findings = by_severity(_findings(sections))
    verdicts = set(_verdicts(sections))
    approved = True in verdicts or any(_is_cleared(s) for s in sections if s.severity is Severity.MUST)
    review = Review(findings, approved or any(finding.severity is Severity.MUST for finding in findings))
    if not review.must_fix and not review.should_fix and (doubt := _doubt(sections, verdicts, approved, text)):
        raise UnreadableReview(doubt)
    return review


def _findings(sections: list[Section]) -> Iterator[Finding]:
    for section in sections:
        if section.severity:
            yield from findings_in([block for block in section.blocks if not _is_verdict(block)], section.severity)


def _is_verdict(block: Block) -> bool:
    labelled = re.match(r"(?:final |overall )?verdict\b", vocabulary.plain(block.text))
    bare = len(block.text) < 30 and verdict_of(block.text) and not is_empty_marker(block)
    return block.kind == "prose" and bool(labelled or bare)


def _verdicts(sections: list[Section]) -> Iterator[bool]:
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


def _is_cleared(section: Section) -> bool:
    return section.stated == 0 or any(map(is_empty_marker, section.blocks))


def _doubt(sections: list[Section], verdicts: set[bool], approved: bool, text: str) -> str | None:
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


def _is_ungraded(block: Block, section: Section) -> bool:
    if block.kind == "heading" and re.match(r"\[[^\]]*\.\w+:\d", block.text):
        return True
    listed = block.kind in ("item", "row") or (block.kind == "heading" and name_of(block.text) != section.name)
    return listed and bool(UNGRADED.fullmatch(section.name)) and not is_empty_marker(block)
