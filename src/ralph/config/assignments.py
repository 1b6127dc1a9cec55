"""`.ralphrc` and `.ralph/config`: they look like shell, come from the repository, and are only ever read as data."""

import re
from collections.abc import Container
from dataclasses import dataclass

from ralph.errors import UsageError
from ralph.text import one_line

_ASSIGNMENT = re.compile(r"(?:export\s+)?([A-Za-z_]\w*)\s*=(.*)")
_QUOTED = re.compile(r"""\s*(?:"([^"]*)"|'([^']*)')\s*(?:#.*)?""")
_EXPANDS = re.compile(r"[$`\\\x00-\x08\x0a-\x1f\x7f]")
_SYNTAX = re.compile(r"""[;&|<>()"'“”‘’\s]""")


@dataclass(frozen=True)
class Assignment:
    key: str
    value: str
    line: int


def read_assignments(text: str, file: str, known: Container[str]) -> tuple[list[Assignment], list[str]]:
    """The known keys that have a value, and a name for each thing that was passed over."""
    found, skipped = [], []
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if not line or line.startswith("#"):
            continue
        if not (match := _ASSIGNMENT.fullmatch(line)):
            if (word := re.split(r"\W", line)[0]) in known:
                raise UsageError(f"{file}, line {number}, does not set {word}. Write {word}=VALUE.")
            skipped.append(f"line {number}")
        elif match[1] not in known:
            skipped.append(match[1])
        elif value := _literal(match[2], f"{match[1]} in {file}, line {number},"):
            found.append(Assignment(match[1], value, number))
    return found, skipped


def _literal(text: str, origin: str) -> str:
    quoted = _QUOTED.fullmatch(text)
    value = quoted[1] or quoted[2] or "" if quoted else re.split(r"\s#", text, maxsplit=1)[0].strip()
    if _EXPANDS.search(value):
        raise UsageError(f"{origin} cannot be {one_line(value, 80)}: the file is never run, so write the value itself.")
    if not quoted and _SYNTAX.search(value):
        raise UsageError(f'{origin} cannot be {one_line(value, 80)}: put one pair of plain "quotes" around it.')
    return value
