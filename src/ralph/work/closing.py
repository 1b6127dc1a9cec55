"""The last step of a list: what has not had its checks or its review gets them."""

from ralph.work.layout import Layout
from ralph.work.seam import Progress, Task

CLOSING = "closing"


async def closing_task(layout: Layout, progress: Progress) -> Task | None:
    """It is due under `--reviews end`, and when the task under way left the list unfinished."""
    workspace, history = progress.workspace, progress.journal.history
    since = history.unreviewed_since if workspace.settings.reviews != "off" else None
    reviewed = bool(since and await workspace.changes(since, await workspace.current()))
    abandoned = not history.task_done and (history.development or (history.task and history.task.id == CLOSING))
    if not reviewed and not abandoned:
        return None
    text = progress.prompts.render("work/closing", list=layout.list, titles=history.unreviewed)
    title = "Review all the work" if reviewed else "Check the work as it was left"
    return Task(CLOSING, title, text, reviewed, origin=since, develops=False)
