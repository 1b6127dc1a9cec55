"""A project's files in few words."""

from collections import Counter
from collections.abc import Sequence

from ralph.text import count


def outline(paths: Sequence[str], limit: int) -> str:
    """A line a folder, in about `limit` characters. What is too deep or too crowded for that is counted, not named."""
    text = ""
    for depth, names in ((99, 1000), (4, 60), (4, 12), (3, 8), (2, 8), (1, 8), (0, 40)):
        if (depth <= 4 or len(paths) < limit) and len(text := _outline(paths, depth, names)) <= limit:
            return text
    return text[:limit] + "…"


def _outline(paths: Sequence[str], depth: int, most: int) -> str:
    folders: dict[str, list[str]] = {}
    deeper: Counter[str] = Counter()
    for folder, _, name in (path.rpartition("/") for path in paths):
        if folder and folder.count("/") >= depth:
            deeper["/".join(folder.split("/", depth + 1)[: depth + 1])] += 1
        else:
            folders.setdefault(folder, []).append(name)
    lines = {folder: _names(names, most if folder else max(most, 40)) for folder, names in folders.items()}
    lines |= {folder: f"({count(files, 'file')})" for folder, files in deeper.items()}
    return "\n".join(f"{folder or '.'}/ {line}" for folder, line in sorted(lines.items()))


def _names(names: Sequence[str], most: int) -> str:
    shown = " ".join(f'"{name}"' if " " in name else name for name in names[:most])
    return shown + (f" (+{len(names) - most} more)" if len(names) > most else "")
