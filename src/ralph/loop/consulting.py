"""A second opinion for a kind of work, from an agent that only reads."""

from ralph.errors import AgentFailed
from ralph.journal.history import Thread
from ralph.loop.passes import Pass, Words, run_pass
from ralph.loop.run import Run
from ralph.text import digest, one_line


async def consult(run: Run, system: str, message: str) -> str:
    """The judge's answer about exactly the files as they are. What it writes is undone."""
    workspace, history, tree = run.workspace, run.history, await run.workspace.current()
    assert run.judge

    async def words(thread: Thread | None) -> Words:
        return Words(system, message)

    id = f"{history.iteration}-judge-{digest(history.began, tree, message)}"
    ended = await run_pass(run, Pass(id, run.judge, id, words, access="read"))
    if written := await workspace.changes(tree, ended.tree):
        await run.undo(tree, (change.path for change in written), "while the judge looked", lasting=True)
    if edited := [change.path for change in written if change.status != "A"]:
        raise AgentFailed(f"The judge changed {one_line(', '.join(edited))}, so its verdict is void.")
    if ended.status != "finished":
        raise AgentFailed(f"The judge did not finish. {one_line(ended.reason, 500)}")
    return ended.text
