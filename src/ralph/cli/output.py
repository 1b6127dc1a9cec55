"""Plain output, for the commands that only report."""

import json
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from ralph.text import columns, printable


def say(text: str) -> None:
    print(printable(text))


def warn(text: str) -> None:
    print(printable(text), file=sys.stderr)


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2, default=lambda item: str(item) if isinstance(item, Path) else vars(item)))


def print_table(rows: Sequence[Sequence[object]]) -> None:
    for line in columns(rows):
        print(line)


def has_terminal() -> bool:
    """Whether there is someone to ask. A job in the background would be stopped for touching the terminal."""

    try:
        return sys.stdout.isatty() and os.tcgetpgrp(sys.stdin.fileno()) == os.getpgrp()
    except (OSError, ValueError, AttributeError):
        return False
