import pytest
from hypothesis import given
from hypothesis import strategies as st

from ralph import Finding, Review, Severity
from ralph.review.findings import merge
from ralph.review.ignored import format_ignored, parse_ignored, without_ignored

IGNORED = Finding(Severity.SHOULD, "The `cache` leaks", location="src/a.py:12")


@pytest.mark.parametrize(
    ("severity", "title", "location", "stays_ignored"),
    [
        (Severity.SHOULD, "the cache LEAKS.", "./src/a.py:40-44", True),
        (Severity.NIT, "The `cache` leaks", "src/a.py", True),
        (Severity.MUST, "The `cache` leaks", "src/a.py:12", False),
        (Severity.SHOULD, "The `cache` leaks passwords", "src/a.py:12", False),
        (Severity.SHOULD, "The `cache` leaks", "src/b.py:12", False),
    ],
)
def test_identity(severity, title, location, stays_ignored):
    assert (not without_ignored([Finding(severity, title, location=location)], [IGNORED])) == stays_ignored


TITLES = st.text("ab []#*-1.`é", min_size=1).map(lambda text: " ".join(text.split())).filter(bool)


@given(TITLES, st.sampled_from([None, "a.py:1"]))
def test_file_reads_back(title, location):
    finding = Finding(Severity.NIT, title, location=location)
    assert parse_ignored(format_ignored([finding]) + "\n# a remark\n", [finding]) == (finding,)


def test_spelling_of_accents_and_stray_controls_do_not_matter():
    assert Finding(Severity.NIT, "Caf\u00e9").id == Finding(Severity.NIT, "\x1b[1mCafe\u0301\x00").id


def test_panel_joins_only_the_same_place_and_title():
    one = Finding(Severity.SHOULD, "Leak", "First.", "a.py:1")
    others = (Finding(Severity.MUST, "leak", "Second.", "a.py:1"), Finding(Severity.MUST, "Leak", "", "a.py:9"))
    joined, apart = merge([("claude", Review((one,))), ("codex", Review(others))]).findings
    assert (joined.severity, joined.body, joined.sources) == (Severity.MUST, "Second.\n\nFirst.", ("codex", "claude"))
    assert (apart.line, apart.sources) == (9, ("codex",))
