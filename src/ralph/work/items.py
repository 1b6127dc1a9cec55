"""What checklists and task lists have in common."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol


@dataclass(frozen=True, slots=True)
class Item:
    id: str
    title: str
    done: bool
    place: int
    """Where its format finds it again: a line, or an index."""
    text: str = ""
    parent: str | None = None
    """The id of the item that it is a part of."""
    tag: str = "TASK"
    """What `<promise>…:DONE</promise>` calls it."""
    needs: tuple[str, ...] = ()
    """Ids."""
    spec: str | None = None
    """The path of a file with the details."""
    section: str = ""
    """The heading above it."""


class Format(Protocol):
    def parse(self, data: bytes) -> Sequence[Item]:
        """In order of priority. Raises `UsageError`, naming the file and the line."""

    def mark(self, data: bytes, item: Item, done: bool) -> bytes:
        """`data`, which `item` was read from, with only that item's mark changed."""

    def prose(self, data: bytes) -> str:
        """What the file says apart from its items."""


def with_parents(item: Item, items: Sequence[Item]) -> list[Item]:
    """The item, and those above it of which it is the last open part."""
    chain = [item]
    while (id := chain[-1].parent) and not any(i.parent == id and not i.done and i is not chain[-1] for i in items):
        chain.append(next(other for other in items if other.id == id))
    return chain
