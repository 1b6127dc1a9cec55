"""What the developer and the reviewer are told. A fact in the brief saves the model call that would fetch it."""

import asyncio

from ralph.journal.history import Thread
from ralph.loop.excerpts import excerpts, layout
from ralph.loop.passes import Words
from ralph.loop.run import Run, Seat
from ralph.workspace import diffs
from ralph.workspace.weakening import weakened_tests


async def developer_words(run: Run, thread: Thread | None) -> Words:
    base, tree = await run.diff_base(), await run.workspace.current()
    return await asyncio.to_thread(_developer_words, run, thread, base, tree)


def _developer_words(run: Run, thread: Thread | None, base: str, tree: str) -> Words:
    history, git, render = run.history, run.workspace.git, run.prompts.render
    feedback = {
        "failures": history.checked.failures if history.checked else [],
        "sent_back": history.sent_back,
        "findings": history.open_findings,
        "fail_on": run.settings.fail_on,
        "ignored": history.ignored,
    }
    in_question = [finding.path for finding in history.open_findings if finding.path]
    message = render(
        "briefs/develop",
        task=run.task.text,
        outline=layout(git, base).outline,
        files=excerpts(git, base, run.task.text, in_question),
        checks=run.checks,
        diff=diffs.diff(git, base, tree),
        notes=history.task_notes,
        **feedback,
    )
    followup = (
        None
        if not thread
        else render(
            "briefs/develop_again",
            task=run.task.text if thread.task != run.task.digest else "",
            diff=diffs.diff(git, thread.tree, tree),
            notes=history.notes,
            **feedback,
        )
    )
    prompt = "developer" if run.settings.agents else "developer_single"
    return Words(render(prompt, instructions=run.developer.instructions), message, followup)


async def reviewer_words(run: Run, seat: Seat, base: str, tree: str, thread: Thread | None) -> Words:
    return await asyncio.to_thread(_reviewer_words, run, seat, base, tree, thread)


def _reviewer_words(run: Run, seat: Seat, base: str, tree: str, thread: Thread | None) -> Words:
    history, git, render = run.history, run.workspace.git, run.prompts.render
    seated = {reviewer.name for reviewer in run.reviewers}
    earlier = [f for f in history.open_findings if seat.name in f.sources or not seated.intersection(f.sources)]
    shared = {
        "checks": history.checked.results if history.checked else (),
        "earlier": earlier,
        "disputes": [history.disputes[finding.id] for finding in earlier if finding.id in history.disputes],
        "ignored": history.ignored,
        "notes": history.task_notes,
        "voided": history.voided.reason if history.voided else "",
    }

    def brief(template: str, since: str, *, whole_files: bool) -> str:
        diff = diffs.diff(git, since, tree, whole_files=whole_files)
        return render(template, task=run.task.text, diff=diff, weakened=weakened_tests(git, since, tree), **shared)

    focus = render(f"focus/{seat.focus}") if seat.focus else ""
    return Words(
        render("reviewer", instructions=seat.instructions, focus=focus),
        brief("briefs/review", base, whole_files=True),
        brief("briefs/review_again", thread.tree, whole_files=False) if thread else None,
    )
