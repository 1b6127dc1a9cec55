"""A finding's first line, split into its place and its title."""

import re

_LINES = r"(?::\s?[L~]?\d[\d:,–\- ]{0,40}|#L\d[\dL-]{0,20}| \(?lines? \d[\d,–\- ]{0,40}\)?)"
_FILE = r"[\w./@()\[\]$+~-]{0,300}\.[A-Za-z]\w{0,11}|[\w./@-]{0,300}(?:/[\w.@-]{1,100}|[A-Z][a-z]{2,12}file)"
_PLACE = re.compile(rf"(?:{_FILE})(?:{_LINES})?")
_ANYWHERE = re.compile(rf"(?<![\w./@-])[\w./@-]{{1,300}}\.[A-Za-z]\w{{0,11}}{_LINES}")
_FIELD = re.compile(r"(?im)^[-*> ]{0,6}(?:file|location|where|path)[*: ]{1,6}`?([^`\s]{1,300})")
_NUMBER = re.compile(r"(?:\[[ xX]\] +)?(?:(?:#|[A-Z]{1,2}-?|(?i:issue|finding) #?)?\d{1,4}[.):] +)?")
_MARKED = re.compile(r"\*\*`([^`]{1,300})`:?\*\*|`([^`]{1,300})`|\*\*([^*]{1,300}?):?\*\*|(\S{1,300}?)(?=:? |$)")
_BRACKETED = re.compile(r"\[((?:[^\[\]]|\[\[?[^\[\]]{0,100}\]\]?){1,300})\](?:\([^)\s]{0,500}\))?")
_LABEL = re.compile(r"\*\*[\w.-]{0,20}\d\*\* ")
_FURTHER_PLACES = re.compile(r"^(?: ?(?:[+,&]|and) `[^`]{1,300}`){1,20}")
_SEPARATORS = " :—–-"
_LEAD_LIMIT = 2000


def is_place(text: str) -> bool:
    return len(text) < 400 and bool(_PLACE.fullmatch(text.strip("`* ")))


def split_heading(line: str) -> tuple[str | None, str]:
    """The place that `line` starts with, if any, and the rest."""
    line = _unnumbered(" ".join(line.split()))
    if (label := _LABEL.match(line)) and is_place(line[label.end() :].partition(" ")[0]):
        line = line[label.end() :]
    if line.startswith("**") and (end := line.find("**", 2)) > 0 and not is_place(line[2:end].rstrip(":")):
        place, title = split_heading(line[2:end])
        return place, f"**{title}**{line[end + 2 :]}" if title else line[end + 2 :].lstrip(_SEPARATORS)
    if bracketed := _BRACKETED.match(line):
        return bracketed[1].strip("`* "), line[bracketed.end() :].lstrip(_SEPARATORS)
    if marked := _MARKED.match(line):
        place, rest = next(filter(None, marked.groups())), line[marked.end() :]
        set_apart = not rest or rest.lstrip()[0] in _SEPARATORS
        if is_place(place) and (set_apart or re.search(r":\d", place)):
            return place, _FURTHER_PLACES.sub("", rest, count=1).lstrip(_SEPARATORS)
    return None, line


def _unnumbered(line: str) -> str:
    number = _NUMBER.match(line)
    return line[number.end() :] if number else line


def first_sentence(text: str) -> str:
    """The title of a finding that has no heading: its bold lead, or else its first sentence."""
    text = text[:_LEAD_LIMIT]
    if (bold := re.match(r"\*\*(.+?)\*\*(?=\s*(?:$|[:—–(]|- )|(?<=[.:!?]\*\*))", text)) and " " in bold[1]:
        return bold[1].rstrip(".:")
    return without_bold(re.split(r"(?<!e\.g)(?<!i\.e)\.\**(?:\s+(?=[A-Z`*(])|$)", text, maxsplit=1)[0])


def without_bold(text: str) -> str:
    return re.sub(r"(`[^`]{0,300}`)|\*\*", lambda match: match[1] or "", text)


def find_place(text: str) -> str | None:
    """A place named somewhere in a finding's text."""
    text = text[:_LEAD_LIMIT]
    if (field := _FIELD.search(text)) and is_place(field[1]):
        return field[1]
    return found[0].rstrip(":,–- ") if (found := _ANYWHERE.search(text)) else None
