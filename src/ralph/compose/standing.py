"""Whether work is clean at this moment. A step that was done earlier proves nothing about that."""

from ralph.loop.run import Run
from ralph.workspace.merging import why_not_clean


async def why_unclean(run: Run, committed: str | None = None) -> str | None:
    """The test of `sandbox merge`, and one more: a pull request shows the request beside the verdict."""
    history = run.history
    if why := await why_not_clean(run.workspace, history.ended.tree if history.ended else None, committed):
        return why
    task = await run.work.next(run.progress)
    return None if task and task.id == run.task.id else "was reviewed against an earlier request or spec"
