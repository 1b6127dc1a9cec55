"""Hiding paths from git without touching `.gitignore`, which is the user's."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from ralph.storage import make_folder, replace_file


def pattern_for(path: str) -> str:
    """One that matches only this path."""
    return "/" + re.sub(r"([\\*?\[ ])", r"\\\1", path)


def exclude(common: Path, patterns: Iterable[str], comment: str) -> None:
    """In the repository's own list, which all its worktrees share: git has none per worktree."""
    path = make_folder(common / "info") / "exclude"
    lines = path.read_bytes().splitlines() if path.exists() else []
    if missing := [line for line in map(os.fsencode, patterns) if line not in lines]:
        replace_file(path, b"\n".join([*lines, f"# {comment}".encode(), *missing, b""]))
