"""`tasks.json` and `prd.json`. A mark is changed in the text, since writing the JSON anew would reformat it."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from ralph.errors import UsageError
from ralph.text import decode, one_line
from ralph.work.items import Item

MAX_BYTES = 10_000_000
_LISTS = ("userStories", "tasks")
_BOOKKEEPING = {"id", "title", "passes", "pass", "specFilePath", "priority", "dependencies", "dependsOn"}
_BETWEEN = re.compile(r"[\s,:\ufeff]*")
_DECODER = json.JSONDecoder()


@dataclass(frozen=True)
class TaskList:
    file: str

    def parse(self, data: bytes) -> Sequence[Item]:
        return _parse(self.file, data)

    def mark(self, data: bytes, item: Item, done: bool) -> bytes:
        text = data.decode()
        start = dict(_members(text, _offset(text, item.place)))["passes"]
        return f"{text[:start]}{json.dumps(done)}{text[_DECODER.raw_decode(text, start)[1] :]}".encode()

    def prose(self, data: bytes) -> str:
        top = load(data, self.file)
        return describe({key: top[key] for key in ("project", "description") if isinstance(top, dict) and key in top})


def load(data: bytes, file: str) -> Any:
    try:
        return json.loads(decode(data, file, MAX_BYTES))
    except json.JSONDecodeError as error:
        raise UsageError(f"{file}, line {error.lineno}, is not valid JSON: {error.msg}. Fix it.") from error
    except (RecursionError, ValueError) as error:
        raise UsageError(f"{file} is nested too deeply, or holds a number that is too long. Fix it.") from error


def task_id(written: object) -> str:
    """`3`, `"3"` and `"TASK-3"` are one task."""
    return str(written).strip().upper().removeprefix("TASK-")


def dependencies(entry: Mapping[str, Any]) -> tuple[str, ...]:
    named = entry.get("dependencies") or entry.get("dependsOn") or []
    return tuple(map(task_id, named if isinstance(named, list) else [named]))


def describe(entry: Mapping[str, Any]) -> str:
    """A task's fields as lines, which cost fewer tokens than JSON."""
    lines = []
    for key, value in entry.items():
        if key not in _BOOKKEEPING and value:
            listed = isinstance(value, list)
            lines += [f"{key}:", *(f"- {_words(part)}" for part in value)] if listed else [f"{key}: {_words(value)}"]
    return "\n".join(lines)


def _words(value: object) -> str:
    if isinstance(value, dict):
        return "; ".join(f"{key}: {part}" for key, part in value.items() if key not in ("pass", "passes"))
    return str(value)


@lru_cache(maxsize=4)
def _parse(file: str, data: bytes) -> Sequence[Item]:
    top = load(data, file)
    entries = next((top[key] for key in _LISTS if key in top), None) if isinstance(top, dict) else top
    if not isinstance(entries, list) or not entries:
        raise UsageError(f'{file} has no tasks. It should be [{{"id": "TASK-1", "title": "…", "passes": false}}, …].')
    items: dict[str, Item] = {}
    for index, entry in enumerate(entries):
        if problem := _problem(entry, items):
            text = data.decode()
            line = len(data[: len(text[: _offset(text, index) + 1].encode())].splitlines())
            raise UsageError(f"{file}, line {line}: this task {problem}.")
        item = _item(entry, index)
        items[item.id] = item
    return sorted(items.values(), key=lambda item: _priority(entries[item.place]))


def _problem(entry: object, earlier: Mapping[str, Item]) -> str | None:
    if not isinstance(entry, dict) or not isinstance(entry.get("id"), str | int) or not task_id(entry["id"]):
        return 'needs an "id"'
    if task_id(entry["id"]) in earlier:
        return f"has the id {one_line(str(entry['id']))} of an earlier one. Give it its own"
    if not isinstance(entry.get("title"), str) or not entry["title"].strip():
        return 'needs a "title"'
    return None if isinstance(entry.get("passes"), bool) else 'needs "passes": true or false, without quotes'


def _item(entry: Mapping[str, Any], index: int) -> Item:
    name = str(entry["id"]).strip()
    tag = f"TASK-{name}" if name.isdecimal() else name
    title, spec = f"{tag}: {entry['title'].strip()}", str(entry.get("specFilePath") or "").replace("\\", "/")
    text = f"{title}\n{describe(entry)}".strip()
    return Item(
        task_id(name), one_line(title), entry["passes"], index, text, None, tag, dependencies(entry), spec or None
    )


def _priority(entry: Mapping[str, Any]) -> float:
    """Without a number, the file's order holds."""
    priority: Any = entry.get("priority")
    return float(priority) if isinstance(priority, int | float) or str(priority).isdecimal() else float("inf")


def _offset(text: str, index: int) -> int:
    """Where a task's object begins."""
    start = _skip(text, 0)
    if text[start] == "{":
        members = dict(_members(text, start))
        start = next(members[key] for key in _LISTS if key in members)
    at = _skip(text, start + 1)
    for _ in range(index):
        at = _skip(text, _DECODER.raw_decode(text, at)[1])
    return at


def _members(text: str, start: int) -> Iterator[tuple[str, int]]:
    """The keys of the object at `start`, and where their values begin."""
    at = _skip(text, start + 1)
    while text[at] != "}":
        key, at = _DECODER.raw_decode(text, at)
        yield key, (at := _skip(text, at))
        at = _skip(text, _DECODER.raw_decode(text, at)[1])


def _skip(text: str, at: int) -> int:
    between = _BETWEEN.match(text, at)
    assert between
    return between.end()
