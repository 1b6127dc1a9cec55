"""Which item comes next, and all that its spec says about it."""

from collections.abc import Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from ralph.errors import UsageError
from ralph.text import decode, one_line
from ralph.work.items import Item, with_parents
from ralph.work.layout import Layout
from ralph.work.shelf import read_bytes
from ralph.work.tasklist import dependencies, describe, load


@dataclass(frozen=True)
class Spec:
    text: str = ""
    needs: tuple[str, ...] = ()
    missing: str | None = None
    """Words for the user, if the list names a spec that is not there."""


def read_spec(root: Path, layout: Layout, item: Item) -> Spec:
    path = item.spec or (layout.specs and f"{layout.specs}/{item.tag}.json")
    if not path or (data := read_bytes(root, path)) is None:
        missing = item.spec and f"The spec {one_line(item.spec)} is missing, so {item.tag} goes ahead on its title."
        return Spec("", item.needs, missing)
    if not path.endswith(".json"):
        return Spec(decode(data, path).strip(), item.needs)
    if not isinstance(fields := load(data, path), dict):
        raise UsageError(f'{path} is not a task\'s spec. It should be {{"description": "…", …}}.')
    fields.pop("category", None)
    return Spec(describe(fields), item.needs + dependencies(fields))


def next_item(root: Path, layout: Layout, items: Sequence[Item]) -> Item | None:
    """The first open one that waits for no other. The parts of an item come before it."""
    open_ = [item for item in items if not item.done]
    ids, wholes = {item.id for item in open_}, {item.parent for item in open_}
    for item in open_:
        if item.id not in wholes and ids.isdisjoint(read_spec(root, layout, item).needs):
            return item
    check_dependencies(root, layout, items)
    return None


def check_dependencies(root: Path, layout: Layout, items: Sequence[Item]) -> None:
    by_id = {item.id: item for item in items}
    needs = {item.id: read_spec(root, layout, item).needs for item in items if not item.done}
    for id, needed in needs.items():
        if unknown := [other for other in needed if other not in by_id]:
            names = f"{by_id[id].tag} depends on {one_line(unknown[0])}"
            raise UsageError(f"{names}, which is not in {layout.list}. Add that task, or drop the dependency.")
    try:
        TopologicalSorter(needs).prepare()
    except CycleError as error:
        circle = one_line(" → ".join(by_id[id].tag for id in reversed(error.args[1])))
        raise UsageError(f"Tasks of {layout.list} wait for each other: {circle}. Drop one dependency.") from error


def full_text(item: Item, spec: Spec, items: Sequence[Item]) -> str:
    last = {parent.id for parent in with_parents(item, items)}
    parts = [item.text, spec.text, item.section and f"(Under the heading: {item.section})"]
    by_id = {other.id: other for other in items} if item.parent else {}
    while item.parent:
        item = by_id[item.parent]
        role = "the last open part of this, so finish this too" if item.id in last else "one part of"
        parts.append(f"\nIt is {role}: {item.text}")
    return "\n".join(filter(None, parts))
