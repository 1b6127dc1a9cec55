"""The review: one verdict from all reviewers, bound to exactly the files that they saw."""

import asyncio
from collections.abc import Sequence

from ralph.errors import AgentFailed, UnreadableReview
from ralph.journal.events import Notice, Reviewed, ReviewVoided
from ralph.loop.ignoring import set_ignored
from ralph.loop.reviewing import Opinion, ask_reviewer
from ralph.loop.run import Run
from ralph.review.findings import Review, merge
from ralph.text import one_line
from ralph.workspace import loop_files


async def review(run: Run) -> str:
    history, tree, base = run.history, await run.workspace.current(), await run.diff_base()
    if not history.checked or await run.workspace.changes(history.checked.tree, tree):
        return "commit"
    if await stands(run, tree, base):
        run.record(Notice("The last review stands: nothing has changed since."))
        return "gate"
    for last_try in (False, True):
        opinions = await _ask_all(run, base, tree)
        if not (tampering := await _undo_changes(run, tree, [o.tree for o in opinions])):
            break
        if last_try:
            raise AgentFailed(tampering)
    verdict, text = _verdict(run, opinions)
    run.record(Reviewed(history.iteration, tree, base, tuple(s.spec for s in run.reviewers), verdict.findings, text))
    if returned := {finding.id for finding in history.open_findings} & {finding.id for finding in history.ignored}:
        set_ignored(run, (finding for finding in history.ignored if finding.id not in returned))
    return "gate"


async def stands(run: Run, tree: str, base: str) -> bool:
    """Whether the last review is about these files, by these reviewers, with nothing said since."""
    last, developed = run.history.review, run.history.development
    if not last or last.base != base or last.ts < run.task.ts or (developed and developed.iteration > last.iteration):
        return False
    asked = {seat.spec for seat in run.reviewers if seat.spec}
    return asked <= set(last.reviewers) and not await run.workspace.changes(last.tree, tree)


async def _ask_all(run: Run, base: str, tree: str) -> list[Opinion]:
    """A member that fails does not cancel the others, whose finished passes need not be paid for again."""
    if run.workspace.sandbox:
        run.file(loop_files.COMMENTS).unlink(missing_ok=True)
    try:
        asked = (ask_reviewer(run, seat, base, tree) for seat in run.reviewers)
        results = await asyncio.gather(*asked, return_exceptions=True)
        for error in results:
            if isinstance(error, BaseException):
                raise error
    except BaseException:
        await _undo_changes(run, tree, [await run.workspace.snapshot()])
        raise
    return [result for result in results if isinstance(result, Opinion)]


async def _undo_changes(run: Run, tree: str, afterwards: Sequence[str]) -> str | None:
    """Returns why the verdict is void, if it is. Files that the checks write too are only cleared away."""
    workspace, checked = run.workspace, run.history.checked
    paths = {change.path for after in set(afterwards) for change in await workspace.changes(tree, after)}
    if not paths:
        return None
    tampered = sorted(paths.difference(checked.leftovers if checked else ()))
    reason = f"The reviewer changed {one_line(', '.join(tampered))}, so its verdict is void." if tampered else None
    if reason:
        run.record(ReviewVoided(run.history.iteration, reason, tampered=True))
    await run.undo(tree, sorted(paths), "during the review", lasting=bool(reason))
    return reason


def _verdict(run: Run, opinions: Sequence[Opinion]) -> tuple[Review, str]:
    for opinion in opinions:
        if not opinion.review:
            run.record(ReviewVoided(run.history.iteration, opinion.problem))
            raise UnreadableReview(f"There is no usable review from {opinion.seat.name}. {opinion.problem}")
    reviews = [(opinion.seat.name, opinion.review) for opinion in opinions if opinion.review]
    if len(reviews) == 1:
        return reviews[0][1], opinions[0].text.strip() + "\n"
    return merge(reviews), merge(reviews).markdown()
