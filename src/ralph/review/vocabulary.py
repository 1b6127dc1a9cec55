"""The words in which reviewers name severities, say that they found nothing, and give a verdict."""

import re

from ralph.review.findings import Severity

_STRICT = {
    Severity.MUST: r"must (?:be )?fix(?:e[sd])?|must address|blocking|blockers?",
    Severity.SHOULD: r"should (?:be )?fix(?:e[sd])?|should address",
    Severity.NIT: r"nit ?picks?|nits?|nice to haves?",
}
_LOOSE = {
    Severity.MUST: r"must|critical|high|severe|required|requested|changes (?:required|requested)|p0|p1",
    Severity.SHOULD: r"should|major|important|medium|moderate|warnings?|recommended|p2",
    Severity.NIT: r"minor|low|suggestions?|suggested|optional|non blocking|trivial|could fix|consider|cosmetic|p3",
}
_AROUND = (
    r"(?:(?:new|open|remaining|outstanding|unresolved|still open|severity|priority) )?(?:{})"
    r"(?: (?:severity|priority|issues?|items?|findings?|fix(?:es)?|changes?|comments?|problems?|bugs?|concerns?"
    r"|improvements?|suggestions?|notes?|found|remaining|now"
    r"|before \w+)){{0,3}}"
)
_STRICT_NAMES = {severity: re.compile(_AROUND.format(words)) for severity, words in _STRICT.items()}
_LOOSE_NAMES = {severity: re.compile(_AROUND.format(words)) for severity, words in _LOOSE.items()}

ASIDE = re.compile(
    r"(?:other |general |additional )?(?:notes?|summary|verdict|conclusion|observations|questions|strengths|positives?"
    r"|praise|(?:what )?looks good|cleared|verified|verification|overall(?: assessment)?|checks|rulings)"
)
SETTLED = re.compile(
    r"(?:resolved|fixed|addressed|withdrawn|ignored)(?: (?:findings|issues|items|since .*|in .*|from .*))?"
    r"|(?:(?:status of|rulings? on) )?(?:earlier|previous|prior)(?: review| round)?(?: findings| issues| comments)?"
)
UNGRADED = re.compile(
    r"(?:(?:new|open|remaining|other|security|additional|unresolved) )?(?:issues|findings|problems|bugs|defects"
    r"|vulnerabilities)(?: found)?|still open|unresolved|not fixed"
)
_OPEN = (
    r"still (?:open|present|broken|fails|stands)|not (?:yet |fully )?(?:fixed|resolved|addressed)|remains open"
    r"|partially (?:fixed|resolved|addressed)|unresolved(?! \w)|unfixed"
)
STILL_OPEN = re.compile(rf"(?im)(?:^|[^\w ]|\bis)\s{{0,3}}(?:{_OPEN})\b")
"""As a ruling, and not as some words of a title."""
PLACEHOLDER = re.compile(r"(?i)\.\.\.|…|todo|tbd")

_THINGS = r"(?:issues?|findings?|items?|blockers?|problems?|concerns?|nitpicks?|nits?|comments?|suggestions?|changes)"
_KINDS = r"(?:(?:new|further|other|remaining|open|blocking|critical|major|minor|must[ -]fix|should[ -]fix|or) ){0,4}"
_AFTER = (
    r"(?: (?:were|was|are|found|identified|noted|remain|remaining|left|outstanding|open|new|needed|required|detected"
    r"|here|to (?:report|fix|add|flag)|must be fixed|blocking|at this time|so far|worth (?:raising|noting|mentioning)"
    r"|(?:in |for )?this (?:round|change|review|pass|diff|category|section))){0,4}"
)
_NONE = re.compile(
    rf"(?:(?:none|nothing|n/a|nil|(?:i (?:found|have|see) |there (?:are|were) )?no {_KINDS}{_THINGS}){_AFTER}"
    r"|lgtm|looks good(?: to me)?|all (?:clear|good)"
    r"|all (?:previous |earlier |prior )?(?:\w+ )?(?:are |were |have been )?(?:resolved|fixed|addressed))"
    r"(?:\W*$|\s*[.!;,:(—–]\s*|\s+-+\s+)"
)
_NONE_AS_HEADING = re.compile(rf"(?:none|n/a|no {_KINDS}(?:issues|findings|items|blockers|nitpicks)){_AFTER}\W*|")
RESERVATION = re.compile(r"(?i)\W*(?:but|except|however|although|though|other than|apart from|aside from|actually)\b")
_NOTHING_BLOCKS = re.compile(
    rf"(?:(?:i (?:found|have|see) |there (?:are|were) )?no (?:(?:blocking|must[ -]fix|remaining|open) )?{_THINGS}"
    rf"|nothing (?:must|needs to) be fixed|nothing to fix){_AFTER}"
)
_VERDICT = re.compile(
    r"(?:(?:final|overall|review) )?(?:verdict|status|decision|recommendation|result|conclusion|assessment|overall)"
    r"\s*[:—–-]\s*|(ready (?:for|to) [\w ]{1,20}|approved)\s*[:?]\s*"
)
_APPROVAL = re.compile(
    r"(?:approved?|lgtm|looks good(?: to me)?|ship it|ready (?:to|for) (?:merge|ship))(?: with (?:minor )?nit\w*)?"
)
_CHANGES = (
    r"request(?:ing|s|ed)? changes|changes (?:are )?(?:requested|required|needed)|(?:do not|don't|cannot|can't) "
    r"(?:merge|approve|ship)|not (?:approved|ready|mergeable)|needs? (?:changes|work|fixes|revisions?)"
)
_REJECTION = re.compile(rf"(?:i am |i'm |i |this (?:change )?(?:is )?)?(?:{_CHANGES})\b|rejected\W*$")
_BAD_VERDICT = re.compile(rf"(?<!no )\b(?:{_CHANGES})\b|^(?:reject|fail|block|no\W*$|no go|not clean|revise)")


def plain(text: str) -> str:
    """The start of `text` in lower case, without markup or leading symbols."""
    text = re.sub(r"[*`~]", "", text[:400]).replace("_", " ").replace("’", "'")
    return re.sub(r"^\W+", "", " ".join(text.casefold().split()))


def name_of(heading: str) -> str:
    """A heading's words, without its number, count, emoji or remark in brackets."""
    text = re.sub(r"^\d+(?:\.\d+)*[.)]? ", "", plain(heading))
    text = re.sub(r"(?<=.)[(\[][^)\]]*[)\]]", " ", text)
    return " ".join(word for word in re.findall(r"\w+", text) if not word.isdigit())


def severity_of(heading: str, *, strict: bool = False) -> Severity | None:
    """The severity that `heading` names, if it names nothing else. Loose names are also everyday words."""
    if len(heading) > 100:
        return None
    parts = [name for part in re.split(r"[/&,:—–]| - | and ", heading) if (name := name_of(part))]
    remarks = [name_of(remark) for remark in re.findall(r"\(([^)]*)\)", heading)]
    if not parts or not all(_named(part, _STRICT_NAMES) or _named(part, _LOOSE_NAMES) for part in parts):
        whole = name_of(heading)
        parts = [] if UNGRADED.fullmatch(whole) else [whole]
        if parts and not (_named(whole, _STRICT_NAMES) or _named(whole, _LOOSE_NAMES)):
            return None
    tables = (_STRICT_NAMES,) if strict else (_STRICT_NAMES, _LOOSE_NAMES)
    return next((found for table in tables for name in parts + remarks if (found := _named(name, table))), None)


def _named(name: str, table: dict[Severity, re.Pattern[str]]) -> Severity | None:
    return next((severity for severity, pattern in table.items() if pattern.fullmatch(name)), None)


def stated_count(text: str) -> int | None:
    """The number in `Must Fix (2)`, or in a bare `2 issues`."""
    found = re.search(r"[(\[:—–]\s*(\d{1,6})(?: \w+)?\W*$|^(\d{1,6})(?: (?:issue|finding|item)s?)?\W*$", plain(text))
    return int(found[1] or found[2]) if found else None


def says_none(text: str) -> bool:
    words = plain(text)
    if words.strip(" .)") in ("", "0") or text.strip("*_ .").lower() == "(empty)":
        return True
    none = _NONE.match(words)
    if not none or text.lstrip().startswith("`None` "):
        return False
    return not RESERVATION.match(words[none.end() :]) and not STILL_OPEN.search(text[:2000])


def heading_says_none(text: str) -> bool:
    """Stricter, since `No comments` or `Nothing: the list is lost` can be a finding's title."""
    return bool(_NONE_AS_HEADING.fullmatch(plain(text)))


def verdict_of(line: str, *, labelled: bool = False) -> bool | None:
    """True if the line approves, False if it asks for changes, None if it is no verdict."""
    words = plain(line)
    if label := _VERDICT.match(words):
        words, labelled = plain(words[label.end() :]), True
        if label[1] and re.match(r"(?:yes|no)\b", words):
            return words.startswith("yes")
    if _REJECTION.match(words) or (labelled and _BAD_VERDICT.search(words)):
        return False
    first = re.split(r"[.!;,—–]| - ", words, maxsplit=1)[0]
    if RESERVATION.match(words[len(first) :]):
        return None
    first = re.sub(r"\W+$", "", first)
    approves = _APPROVAL.fullmatch(first) or _NOTHING_BLOCKS.fullmatch(first)
    return True if approves or (labelled and first in ("pass", "clean")) else None
