"""Plain output, for the commands that only report."""

import json
import sys
from collections.abc import Sequence
from pathlib import Path

from ralph.text import printable


def say(text: str) -> None:
    print(printable(text))


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2, default=lambda item: str(item) if isinstance(item, Path) else vars(item)))


def print_table(rows: Sequence[Sequence[object]]) -> None:
    cells = [[printable(str(cell)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())


def has_terminal() -> bool:
    """Whether there is someone to ask. A job in the background would be stopped for touching the terminal."""
    import os

    try:
        return sys.stdout.isatty() and os.tcgetpgrp(sys.stdin.fileno()) == os.getpgrp()
    except (OSError, ValueError, AttributeError):
        return False
