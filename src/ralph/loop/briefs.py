"""What the developer and the reviewer are told. A fact in the brief saves the model call that would fetch it."""

import asyncio
import re
from collections.abc import Sequence
from pathlib import Path

from ralph.journal.history import Thread
from ralph.loop.passes import Words
from ralph.loop.run import Run, Seat
from ralph.workspace import diffs
from ralph.workspace.files import read_inside
from ralph.workspace.git import split
from ralph.workspace.listing import outline
from ralph.workspace.weakening import weakened_tests

_OUTLINE_CHARACTERS = 1500
_NAMED_FILE_BYTES, _NAMED_FILES_BYTES = 24_000, 48_000


async def developer_words(run: Run, thread: Thread | None) -> Words:
    base, tree = await run.diff_base(), await run.workspace.current()
    return await asyncio.to_thread(_developer_words, run, thread, base, tree)


def _developer_words(run: Run, thread: Thread | None, base: str, tree: str) -> Words:
    history, git, render = run.history, run.workspace.git, run.prompts.render
    paths = split(git("ls-tree", "-r", "-z", "--name-only", tree))
    feedback = {
        "failures": history.checked.failures if history.checked else [],
        "sent_back": history.sent_back,
        "findings": history.open_findings,
        "fail_on": run.settings.fail_on,
        "ignored": history.ignored,
    }
    mentions = "\n".join([run.task.text, *(finding.path or "" for finding in history.open_findings)])
    message = render(
        "briefs/develop",
        task=run.task.text,
        outline=outline(paths, _OUTLINE_CHARACTERS),
        files=named_files(mentions, paths, run.workspace.root),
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


def named_files(text: str, paths: Sequence[str], root: Path) -> dict[str, str]:
    """The small files that `text` names, by their path or by a file name that only one has."""
    words = dict.fromkeys(word.removeprefix("./").rstrip(".") for word in re.findall(r"[\w./@+-]{3,300}", text))
    words = {word: None for word in words if "." in word or "/" in word or word.endswith("file")}
    by_name: dict[str, list[str]] = {word.rpartition("/")[2]: [] for word in words}
    for path in paths:
        if (same := by_name.get(path.rpartition("/")[2])) is not None:
            same.append(path)
    files, room = {}, _NAMED_FILES_BYTES
    for word in words:
        candidates = by_name[word.rpartition("/")[2]]
        found = [word] if word in candidates else [path for path in candidates if path.endswith("/" + word)]
        data = read_inside(root, found[0], _NAMED_FILE_BYTES + 1) if len(found) == 1 and found[0] not in files else None
        if data and len(data) <= min(room, _NAMED_FILE_BYTES) and b"\0" not in data:
            files[found[0]], room = data.decode("utf-8-sig", "replace").replace("\r\n", "\n"), room - len(data)
    return files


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
