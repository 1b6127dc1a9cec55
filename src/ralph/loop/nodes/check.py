"""The checks: a hard gate that costs no review."""

from ralph.journal.events import Checked, CheckResult, Notice
from ralph.loop.run import Run
from ralph.text import one_line
from ralph.workspace.checks import run_checks


async def check(run: Run) -> str:
    history, tree = run.history, await run.workspace.current()
    if not history.committed or await run.workspace.changes(history.committed.tree, tree):
        return "commit"
    last = history.checked
    if not last or not await _holds(run, last, tree):
        last = run.record(await _checked(run, tree))
        for flake in (result for result in last.results if result.status == "flaky"):
            run.record(Notice(f"`{one_line(flake.command, 80)}` is flaky: it failed, then passed.", lasting=True))
    return "pick" if last.failures else "judge"


async def fails_since_resuming(run: Run) -> bool:
    """Repeats checks that passed before this command resumed the last one. Only a failure is recorded."""
    last, started = run.history.checked, run.history.started
    if not last or not started or last.failures or last.ts >= started.ts:
        return False
    tree = await run.workspace.snapshot()
    if await run.workspace.changes(last.tree, tree):
        return False
    again = await _checked(run, tree)
    if again.failures:
        run.record(again)
    return bool(again.failures)


async def _holds(run: Run, last: Checked, tree: str) -> bool:
    """A pass, or the user between commands, can change what no snapshot shows, such as the installed packages."""
    history = run.history
    recent = last.iteration == history.iteration and last.ts >= history.began
    if not recent or last.key != run.checks_key or (last.failures and history.phase != "failed"):
        return False
    return not await run.workspace.changes(last.tree, tree)


async def _checked(run: Run, tree: str) -> Checked:
    workspace, trial = run.workspace, run.chosen.trial
    if trial and trial.tree == tree and run.settings.review and run.history.iterations_used == 1:
        return Checked(run.history.iteration, tree, run.checks_key, (trial.result,))
    results: tuple[CheckResult, ...] = ()
    leftovers: list[str] = []
    for _ in range(2 if run.checks else 0):
        base = await run.diff_base() if any(check.paths for check in run.checks) else tree
        changed = [change.path for change in await workspace.changes(base, tree)]
        try:
            async with workspace.shell() as shell:
                results = await run_checks(shell, run.checks, changed)
        finally:
            after = await workspace.snapshot()
            written = await workspace.changes(tree, after)
            # What the checks wrote is not part of the change. In a checkout it may be the user's, so there it stays.
            if written and workspace.sandbox:
                await run.undo(tree, (change.path for change in written), "during the checks")
        leftovers += [change.path for change in written]
        tree = tree if workspace.sandbox else after
        if workspace.sandbox or all(change.status == "A" for change in written):
            break
    else:
        if leftovers:
            names = one_line(", ".join(dict.fromkeys(leftovers)))
            reason = f"{names} changed during both runs of the checks, so the files as they are now were not checked."
            results = (*results, CheckResult("stable files", "failed", reason))
    return Checked(run.history.iteration, tree, run.checks_key, results, tuple(leftovers))
