"""The code that a request points at, so that the developer need not spend model calls on finding and reading it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import PurePosixPath

from ralph.workspace.files import read_inside
from ralph.workspace.git import Git, split
from ralph.workspace.listing import outline

_OUTLINE_CHARACTERS = 1200
_FILE_BYTES, _TEST_BYTES, _ALL_BYTES, _SEARCHED_BYTES = 24_000, 12_000, 64_000, 5_000_000
_EXCERPT_LINES, _SYMBOLS = 120, 30
_IDENTIFIER = re.compile(r"`([A-Za-z_]\w{2,80})(?:\(|`)|\b([A-Za-z]\w{0,40}(?:_\w|[a-z][A-Z])\w{0,40})\b(?![./]\w)")
_DEFINES = r"(def|class|function|func|fn|struct|enum|trait|interface) +(\([^)]*\) *)?({})([^A-Za-z0-9_]|$)"


@dataclass(frozen=True)
class Layout:
    outline: str
    by_name: Mapping[str, Sequence[str]]
    """The paths that have each file name."""


@lru_cache(maxsize=64)
def layout(git: Git, revision: str) -> Layout:
    paths = split(git("ls-tree", "-r", "-z", "--name-only", revision))
    by_name: dict[str, list[str]] = {}
    for path in paths:
        by_name.setdefault(path.rpartition("/")[2], []).append(path)
    return Layout(outline(paths, _OUTLINE_CHARACTERS), by_name)


def excerpts(git: Git, revision: str, request: str, also: Sequence[str] = ()) -> dict[str, str]:
    """By title: the files that `request` names or whose definitions it names, then those in `also`, then their tests.

    Of a large file, only the named definitions are given.
    """
    by_name, defined = layout(git, revision).by_name, _definitions(git, revision, request)
    sources = dict.fromkeys([*_named(request, by_name), *defined, *also])
    tests = [test for source in sources for test in _tests_of(source, by_name) if test not in sources]
    chosen, room = {}, _ALL_BYTES
    for path in dict.fromkeys([*sources, *tests]):
        limit = _FILE_BYTES if path in sources else _TEST_BYTES
        for title, text in _parts(git, path, limit, defined.get(path, ())):
            if len(text) <= room:
                chosen[title], room = text, room - len(text)
    return chosen


def _parts(git: Git, path: str, limit: int, symbols: Sequence[str]) -> Iterator[tuple[str, str]]:
    data = read_inside(git.root, path, _SEARCHED_BYTES if symbols else limit + 1)
    if not data or b"\0" in data:
        return
    text = data.decode("utf-8-sig", "replace").replace("\r\n", "\n")
    if len(data) <= limit:
        yield path, text
        return
    lines = text.split("\n")
    for symbol in symbols:
        pattern = re.compile(_DEFINES.format(symbol))
        if (start := next((at for at, line in enumerate(lines) if pattern.search(line[:300])), None)) is not None:
            end = _end_of_definition(lines, start)
            yield f"{path}:{start + 1}-{end} of {len(lines)} lines", "\n".join(lines[start:end])


def _end_of_definition(lines: Sequence[str], start: int) -> int:
    """By indentation, which is near enough in any language that is formatted."""
    depth, last = _indent(lines[start]), min(start + _EXCERPT_LINES, len(lines))
    outside = (
        at for at in range(start + 1, last) if re.match(r"\s*[\w@#/]", lines[at]) and _indent(lines[at]) <= depth
    )
    return next(outside, last)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _named(request: str, by_name: Mapping[str, Sequence[str]]) -> Iterator[str]:
    """By their path, or by as much of its end as only one has."""
    for word in dict.fromkeys(word.removeprefix("./").rstrip(".") for word in re.findall(r"[\w./@+-]{3,300}", request)):
        candidates = by_name.get(word.rpartition("/")[2], ()) if re.search(r"[./]|file$", word) else ()
        found = [word] if word in candidates else [path for path in candidates if path.endswith("/" + word)]
        if len(found) == 1:
            yield found[0]


@lru_cache(maxsize=64)
def _definitions(git: Git, revision: str, request: str) -> dict[str, list[str]]:
    """By file, the identifiers in `request` that only one file defines. Searched once for each task."""
    symbols = list(dict.fromkeys(quoted or bare for quoted, bare in _IDENTIFIER.findall(request)))[:_SYMBOLS]
    symbols = [symbol for symbol in symbols if symbol.isascii()]
    pattern = _DEFINES.format("|".join(symbols))
    found = git.maybe("grep", "--no-color", "--no-line-number", "-IzoE", "-e", pattern) if symbols else None
    files: dict[str, set[str]] = {}
    for path, _, text in (line.partition("\0") for line in (found or "").split("\n")):
        if match := re.search(pattern, text):
            files.setdefault(match[3], set()).add(path)
    defined: dict[str, list[str]] = {}
    for symbol in symbols:
        if len(files.get(symbol, ())) == 1:
            defined.setdefault(min(files[symbol]), []).append(symbol)
    return defined


def _tests_of(path: str, by_name: Mapping[str, Sequence[str]]) -> list[str]:
    source = PurePosixPath(path)
    forms = ("test_{}", "{}_test", "{}.test", "{}.spec", "{}_spec", "{}Test")
    found = [test for form in forms for test in by_name.get(form.format(source.stem) + source.suffix, ())]
    return found if len(found) == 1 else [test for test in found if PurePosixPath(test).parent == source.parent]
