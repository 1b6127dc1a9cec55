"""Reading, shortening and showing text that came from users and models."""

import hashlib
import re
from collections.abc import Sequence
from pathlib import Path

from ralph.errors import UsageError

MAX_TEXT_BYTES = 1_000_000

ESCAPES = re.compile(r"\x1b\[[0-?]{0,32}[ -/]{0,4}[@-~]")
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def read_text(path: Path, limit: int = MAX_TEXT_BYTES) -> str:
    """A user's text file, with line ends as `\\n`."""
    try:
        with path.open("rb") as file:
            return decode(file.read(limit + 1), str(path), limit)
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from error


def decode(data: bytes, name: str, limit: int = MAX_TEXT_BYTES) -> str:
    if len(data) > limit:
        raise UsageError(f"{name} is over the limit of {limit:,} bytes. Shorten it.")
    try:
        return re.sub(r"\r\n?", "\n", data.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UsageError(f"{name} is not UTF-8 (line {line}). Save it as UTF-8.") from error


def clip(text: str, limit: int) -> str:
    """At most about `limit` characters: the head, and more of the tail, where test summaries are."""
    if len(text) <= limit:
        return text
    head, tail = limit // 3, limit - limit // 3
    return f"{text[:head]}\n[… {len(text) - limit:,} characters left out …]\n{text[-tail:]}"


def printable(text: str) -> str:
    """Without anything that a terminal would act on."""
    return _CONTROLS.sub("", ESCAPES.sub("", text))


def one_line(text: str, limit: int = 200) -> str:
    line = " ".join(printable(text[: limit * 8]).split())
    return line if len(line) <= limit else line[: limit - 1] + "…"


def fence(text: str, language: str = "") -> str:
    """A Markdown code block that nothing in `text` can close."""
    ticks = "`" * max([3, *(len(run) + 1 for run in re.findall(r"`{3,}", text))])
    return f"{ticks}{language}\n{text.removesuffix(chr(10))}\n{ticks}"


def inert(text: str, limit: int = 500) -> str:
    """One line in which Markdown finds no link, image, HTML or block. It still reads well as plain text."""
    return re.sub(r"([\\<>|&]|\](?=[(\[:])|^[#~]|^`(?=``))", r"\\\1", one_line(text, limit))


def digest(*parts: object) -> str:
    return hashlib.sha256("\0".join(map(str, parts)).encode(errors="replace")).hexdigest()[:12]


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "es" if noun.endswith(("s", "x")) else "s")


def duration(seconds: float) -> str:
    minutes, rest = divmod(max(0, round(seconds)), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}h{minutes:02}m" if hours else f"{minutes}m{rest:02}s" if minutes else f"{rest}s"


def dollars(cost: float | None) -> str:
    return "cost unknown" if cost is None else f"${cost:.4f}" if 0 < cost < 0.01 else f"${cost:.2f}"


def columns(rows: Sequence[Sequence[object]]) -> list[str]:
    """A table's lines."""
    cells = [[printable(str(cell)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]
