"""Did the developer finish its task? In doubt it did not: another pass is cheap, and a wrong tick loses the task."""

from dataclasses import dataclass

from ralph.journal.events import PassEnded
from ralph.work.answers import claims
from ralph.work.items import Item
from ralph.work.tasklist import task_id


@dataclass(frozen=True)
class Signs:
    ended: PassEnded
    item: Item | None
    """As it now stands in the list, if it does."""
    changed: bool
    """The task has changed a file other than the work's own."""
    reworded: bool
    """It reads differently from when the pass began."""
    strayed: bool
    """The developer seems to have picked another task."""
    steered: bool
    """The pass was given steering as well."""


def why_unfinished(signs: Signs) -> str | None:
    ended, item = signs.ended, signs.item
    said, tag, ticked = claims(ended.text), item.tag if item else "TASK", item and item.done
    how = f"When this task is done, or if it needs no change, end with <promise>{tag}:DONE</promise>."
    if ended.status == "cut":
        return f"The last pass was cut short. {ended.reason} Carry on from where it stopped."
    if signs.reworded and not ticked:
        return f"The task was reworded during the last pass. {how}"
    if said.done and tag != "TASK" and said.done.isdisjoint((task_id(tag), "TASK")):
        return f"The last pass reported another task than this one. {how}"
    if said.done or (ticked and not said.asks and not said.blocked):
        return None
    if said.asks:
        return f"The last pass ended on a question, and nobody is there. Decide it yourself, or use DECIDE. {how}"
    only_steered = ("steering" if signs.steered else "steering complete") in ended.text.lower()
    if said.blocked or said.tasks_completed == 0 or only_steered or signs.strayed:
        return f"The last pass did not report this task as finished. {how}"
    return None if signs.changed else f"The task is still open, and no file has changed. {how}"
