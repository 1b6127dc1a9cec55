import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ralph import Finding, Review, Severity, UnreadableReview, parse_review

NONE_ELSE = "\n\n## Should Fix\nNone.\n\n## Nitpicks\nNone.\n"

SHAPES = {
    "asked for": ("## Must Fix\n### [a.py:1] One\nWhy.\n### [b.py:2] Two\n- step\n- step" + NONE_ELSE, 2, 0, 0),
    "bullets": ("## Must Fix\n- one\n- two\n  - detail\n## Should Fix\n* three", 2, 1, 0),
    "bullet characters": ("## Must Fix\n• one\n• two", 2, 0, 0),
    "numbers": ("## must fix\n1. **a.py:3** — one\n\n2) two", 2, 0, 0),
    "table": ("## MUST FIX\n| # | File | Issue |\n|---|---|---|\n| 1 | a.py | one |\n| 2 | b.py | two |", 2, 0, 0),
    "empty table": ("## Must Fix\n| # | Issue |\n|---|---|\n| - | None |" + NONE_ELSE, 0, 0, 0),
    "severity column": ("| Severity | Issue |\n|--|--|\n| 🔴 Critical | one |\n| Minor | two |", 1, 0, 1),
    "bold labels": ("**Must fix:** none\n**Should fix:**\n- one\n**Nits:**\n- two\n- three", 0, 1, 2),
    "plain labels": ("Must Fix:\n- one\n\nShould Fix: two\n\nNitpicks: none", 1, 1, 0),
    "bare labels": ("MUST FIX\n1. one\n\nSHOULD FIX\nNone", 1, 0, 0),
    "labels as items": ("- **Must Fix**\n  - one\n  - two\n- **Should Fix:** none\n- **Nit:** three", 2, 0, 1),
    "deep headings": ("## Findings\n### 🟡 SHOULD FIX\n#### 1. One\n#### 2. Two\n## Checklist\n- [ ] x", 0, 2, 0),
    "counts": ("## BLOCKING (0)\n## Should-Fix (2)\n- one\n- two\n## NOTE (0)", 0, 2, 0),
    "numbered sections": ("## 1. Critical Issues\n- one\n## 2. Warnings\n- two\n## 3. Suggestions\n- three", 1, 1, 1),
    "remarks": ("## Critical (must fix)\n- a\n## Should Fix (non-blocking)\n- b\n## Nits / Optional\n- c", 1, 1, 1),
    "remark after a dash": ("## Must Fix — these block\n- one\n- two\n## Nitpicks: take or leave\n- c", 2, 0, 1),
    "tagged headings": ("### 🔴 Must Fix: SQL injection\nText\n### [Nit] Spelling\n", 1, 0, 1),
    "tagged items": ("## Findings\n1. **Critical**: one\n2. [should fix] two\n3. three (nit)", 1, 1, 1),
    "tagged lines": ("Verdict: FAIL\n\n[must_fix] one\n[should_fix] two\n\n- [ ] Nit: three", 1, 1, 1),
    "priorities": ("### P0 — Blocker\nNone\n### P1 — Must Fix\n- a\n### P2 — Should Fix (1)\n- b", 1, 1, 0),
    "graded in the body": ("## Findings\n### One\n**Severity:** High\n### Two\n- Severity: low", 1, 0, 1),
    "bold leads": ("## Must Fix\n**1. One**\n- File: a.py\n- Fix: x\n\n**2. Two**\nText.", 2, 0, 0),
    "grouped by file": ("## Must Fix\n### `a.py`\n- one\n- two\n### b.py\n- three", 3, 0, 0),
    "introduced": ("## Must Fix\nThese block:\n\n- one\n- two", 2, 0, 0),
    "same level": ("## Must Fix\n## [a.py:1] One\n## [a.py:2] Two" + NONE_ELSE, 2, 0, 0),
    "underlined": ("Must Fix\n========\nNone.\n---\nShould Fix\n----------\n- one", 0, 1, 0),
    "wrapped in a fence": ("```markdown\n## Must Fix\n- one\n```", 1, 0, 0),
    "folded": ("<details><summary>Must Fix (1)</summary>\n\n- one\n</details>", 1, 0, 0),
    "windows": ("\ufeff## Must Fix\r\n\r\n- one\r\n\r\n## Nitpicks\r\nNone.\r\n", 1, 0, 0),
    "no space": ("##Must Fix\n- one", 1, 0, 0),
    "none as a heading": ("## Must Fix\n### None" + NONE_ELSE, 0, 0, 0),
    "none with prose": ("## Must Fix\nNone. I traced every path." + NONE_ELSE + "\nGood work overall.", 0, 0, 0),
    "other nones": ("## Must Fix\n_No blocking issues found._\n## Should Fix\n- N/A\n## Nitpicks\n*—*", 0, 0, 0),
    "headings in a fence": ("## Must Fix\nNone.\n## Nitpicks\n### Docs\n```\n## Must Fix\n- x\n```", 0, 0, 1),
    "title names a severity": ("## Must Fix\nNone.\n## Nitpicks\n### Must fix the typo\n### Critical: path", 0, 0, 2),
    "labels in a body": ("## Must Fix\n### One\n**Suggestion:** x\n\n**Important:** y\n### Two", 2, 0, 0),
    "notes": ("## Must Fix\nNone.\n## Notes\n- a\n\n**Important:** b\n## Looks Good\n- c", 0, 0, 0),
    "resolved": ("## Must Fix\nNone." + NONE_ELSE + "## Resolved\n### Must Fix\n- [a.py:1] One", 0, 0, 0),
    "resolved headings": ("## Must Fix\nNone." + NONE_ELSE + "## Resolved\n### [a.py:1] One\nIt is fixed.", 0, 0, 0),
    "resolved title": ("## Must Fix\nNone.\n## Resolved\n- Must Fix: [a.py:1] Unresolved import", 0, 0, 0),
    "titles that look empty": ("## Must Fix\n### Empty\n### No comments\n### `None`\n### Nothing: it is lost", 4, 0, 0),
    "one word": ("## Must Fix\n- Empty" + NONE_ELSE, 1, 0, 0),
    "none of": ("## Must Fix\nNone of the inputs are checked" + NONE_ELSE, 1, 0, 0),
    "none the value": ("## Must Fix\n- `None` is returned for an empty list" + NONE_ELSE, 1, 0, 0),
    "no tests": ("## Must Fix\nNo tests cover the parser." + NONE_ELSE, 1, 0, 0),
    "none but": ("## Must Fix\nNone, except that it crashes on start." + NONE_ELSE, 1, 0, 0),
    "none then an item": ("## Must Fix\nNone.\n\n- a.py:3 crashes" + NONE_ELSE, 1, 0, 0),
    "none run into an item": ("## Must Fix\nNone.\n3. a.py:3 crashes" + NONE_ELSE, 1, 0, 0),
    "none then a reservation": ("## Must Fix\nNone.\n\nActually, it crashes." + NONE_ELSE, 1, 0, 0),
    "no new": ("## Must Fix\nNo new issues. The injection is still open." + NONE_ELSE, 1, 0, 0),
    "approved above a finding": ("Approved\n\n## Must Fix\nNone.\n## Should Fix\n- one", 0, 1, 0),
    "wrong total": ("Total: 0 issues\n## Must Fix (3)\n- one", 1, 0, 0),
    "summary counts": ("## Summary\n- Must Fix: 1\n- Nits: 0\n## Must Fix\n- one", 1, 0, 0),
    "twice": ("## Must Fix\nNone.\n\n# Second look\n## Must Fix\n- one", 1, 0, 0),
    "quoted": ("> ## Must Fix\n> - one", 1, 0, 0),
    "indented": ("    ## Must Fix\n    - one", 1, 0, 0),
    "approval alone": ("LGTM", 0, 0, 0),
    "verdict and nits": ("**Verdict:** APPROVED\n\n## Suggestions\n- one", 0, 0, 1),
}

UNREADABLE = {
    "empty": " \n",
    "prose": "I read the change and ran the tests.",
    "only nitpicks": "## Nitpicks\n- one",
    "nothing about must": "## Should Fix\nNone.\n## Nitpicks\nNo issues.",
    "bare headings": "## Must Fix\n## Should Fix\n## Nitpicks",
    "template": "## Must Fix\n...\n## Should Fix\n...",
    "cut off": "## Must Fix\nNone.\n\n## Should Fix\n",
    "open fence": "## Must Fix\nNone.\n```\n## Should Fix\n- one",
    "asks for changes": "## Must Fix\nNone." + NONE_ELSE + "\n**Verdict:** REQUEST_CHANGES",
    "verdict section": "## Must Fix\nNone.\n## Verdict\nThis needs work.",
    "not ready": "Ready for merge: NO\n## Must Fix\nNone.",
    "counted, not listed": "Must Fix: 2\n\nApproved",
    "no severity": "## Must Fix\nNone.\n## Other issues\n- It crashes",
    "unknown severity": "## Must Fix\nNone.\n## Showstoppers\n### [a.py:1] It crashes",
    "still open": "## Must Fix\nNone.\n## Earlier findings\n- One: not fixed",
    "approval with a but": "Looks good, but it crashes on empty input.",
    "approval then doubt": "Approved.\n\nThe function fails on empty input.",
    "one aspect": "## Security\nNo issues found.\n## Logic\nIt returns the wrong sum.",
    "could not review": "I was unable to read the diff.\n\nNo issues found.",
    "too long": "## Must Fix\nNone.\n" + "x" * 1_000_000,
}


@pytest.mark.parametrize("shape", SHAPES)
def test_shape(shape):
    text, *counts = SHAPES[shape]
    review = parse_review(text)
    assert [len(review.must_fix), len(review.should_fix), len(review.nitpicks)] == counts


@pytest.mark.parametrize("shape", UNREADABLE)
def test_unreadable(shape):
    with pytest.raises(UnreadableReview):
        parse_review(UNREADABLE[shape])


@pytest.mark.parametrize(
    ("item", "location", "title"),
    [
        ("### [src/a.py:12] Title", "src/a.py:12", "Title"),
        ("### [pkg/__init__.py:1] `**kwargs` is lost", "pkg/__init__.py:1", "`**kwargs` is lost"),
        ("### 2. [app/[id]/page.tsx:3-9] Title", "app/[id]/page.tsx:3-9", "Title"),
        ("### Title\n- **File:** `lib/b.rb:7`", "lib/b.rb:7", "Title"),
        ("- `a.js:7` — No catch. Add one.", "a.js:7", "No catch"),
        ("- **a.rb:18** - **It is racy.** Lock it.", "a.rb:18", "It is racy"),
        ("- **R-01** `a.md:3` — Wrong path. Fix it.", "a.md:3", "Wrong path"),
        ("- `a.ts:1` + `b.ts:2` — **Hijack by claim.** Long story.", "a.ts:1", "Hijack by claim"),
        ("- It leaks, e.g. In a.py:4 on error", "a.py:4", "It leaks, e.g. In a.py:4 on error"),
    ],
)
def test_location_and_title(item, location, title):
    (finding,) = parse_review(f"## Must Fix\n{item}").must_fix
    assert (finding.location, finding.title) == (location, title)


def test_body_is_kept_whole():
    body = "Why.\n\n```python\nx = 1\n\nMust Fix: no\n```\n\n- a\n- b\n\n#### Fix\n\n| a |\n|---|\n| b |"
    assert parse_review(f"## Must Fix\n### Title\n\n{body}").must_fix[0].body == body


WORDS = st.lists(st.sampled_from("cache leaks none critical approved input must fix é 名前 `x` 42".split()), max_size=5)
FINDINGS = st.builds(
    Finding,
    st.sampled_from(Severity),
    WORDS.map(lambda words: " ".join(["The", *words, "is wrong"])),
    st.sampled_from(["", "Why.", "- a\n- b", "```\n## Must Fix\nNone.\n```", "**Suggestion:** x", "LGTM otherwise."]),
    st.sampled_from([None, "a.py:1", "dir/my file.ts:20-30", "Makefile"]),
)


@given(st.lists(FINDINGS, max_size=6))
def test_what_ralph_writes_reads_back(findings):
    review = Review(tuple(findings))
    assert [parse_review(review.markdown()).of(s) for s in Severity] == [review.of(s) for s in Severity]


PIECES = st.sampled_from([*(shape[0] for shape in SHAPES.values()), "## Notes", "LGTM", "---", "| a |", "**", "- "])


@given(st.lists(PIECES, max_size=4), st.lists(PIECES, max_size=4))
def test_nothing_around_a_must_fix_hides_it(before, after):
    text = "\n\n".join([*before, "## Must Fix\n\n### [z.py:9] The needle", *after])
    assert "The needle" in [finding.title for finding in parse_review(text).must_fix]


@given(st.text(alphabet="#*-|`>[]():1. \nMust FixNone\r\x00é", max_size=200))
def test_any_text_is_read_or_refused(text):
    with contextlib.suppress(UnreadableReview):
        assert all(finding.title for finding in parse_review(f"## Must Fix\n{text}").findings)
