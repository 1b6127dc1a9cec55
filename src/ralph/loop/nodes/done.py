"""The only place where work is called clean. It trusts no earlier node, and looks at the files once more."""

from ralph.journal.events import TaskDone, TaskVerified
from ralph.loop.nodes.check import fails_since_resuming
from ralph.loop.nodes.pick import begin_iteration
from ralph.loop.nodes.review import stands
from ralph.loop.run import Run


async def done(run: Run) -> str:
    if await fails_since_resuming(run):
        return "pick"
    tree = await run.workspace.snapshot()
    if not await _is_verified(run, tree):
        return begin_iteration(run, develops=False)
    if run.task.listed:
        run.record(TaskVerified(tree))
    await close_task(run, tree)
    return "pick"


async def close_task(run: Run, tree: str) -> None:
    await run.work.complete(run.task.id, run.progress)
    run.record(TaskDone(run.task.id, run.task.title, tree))


async def _is_verified(run: Run, tree: str) -> bool:
    checked = run.history.checked
    if (
        not checked
        or checked.failures
        or checked.key != run.checks_key
        or await run.workspace.changes(checked.tree, tree)
    ):
        return False
    return not run.task.reviewed or (await stands(run, tree, await run.diff_base()) and not run.history.blocking)
