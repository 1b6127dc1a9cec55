"""Getting a review that can be understood out of one reviewer."""

import os
from dataclasses import dataclass, replace
from functools import partial

from ralph.errors import UnreadableReview
from ralph.journal.events import PassEnded
from ralph.journal.history import Thread
from ralph.loop.briefs import reviewer_words
from ralph.loop.passes import Pass, Words, run_pass
from ralph.loop.run import Run, Seat
from ralph.review.findings import Review
from ralph.review.ignored import without_ignored
from ralph.review.parser import MAX_CHARACTERS, parse_review
from ralph.text import digest, one_line
from ralph.workspace import loop_files
from ralph.workspace.files import read_inside


@dataclass(frozen=True)
class Opinion:
    seat: Seat
    tree: str
    """The files as the reviewer left them."""
    text: str
    review: Review | None = None
    problem: str = ""


async def ask_reviewer(run: Run, seat: Seat, base: str, tree: str) -> Opinion:
    history = run.history
    id = f"{history.iteration}-{seat.name}-{digest(run.task.digest, base, tree, history.review_serial)}"
    words = partial(reviewer_words, run, seat, base, tree)
    first = Pass(id, seat, digest(run.task.digest, base), words, _Document(run).take)
    ended = await run_pass(run, first)
    opinion = _read(run, seat, ended)
    if opinion.review or ended.status != "finished" or await run.workspace.changes(tree, ended.tree):
        return opinion

    async def restate(thread: Thread | None) -> Words:
        original = await words(None)
        again = partial(run.prompts.render, "briefs/restate", problem=opinion.problem)
        return Words(original.system, f"{original.message}\n\n{again(answer=opinion.text)}", again(answer=""))

    return _read(run, seat, await run_pass(run, replace(first, id=f"{id}-restated", words=restate, stay_warm=True)))


class _Document:
    """The `comments.md` that a reviewer writes in this pass. One that was there before is not a review.

    Nor is one on a panel, where any member could have written it: there the answers are the reviews.
    """

    def __init__(self, run: Run) -> None:
        self._root = run.workspace.root
        path = run.workspace.files.get(loop_files.COMMENTS, self._root / loop_files.COMMENTS)
        self._path = None if os.path.lexists(path) else path
        self._counts = len(run.reviewers) == 1

    def take(self) -> str | None:
        if not self._path or (data := read_inside(self._root, self._path, 4 * MAX_CHARACTERS + 1)) is None:
            return None
        self._path.unlink()
        return data.decode("utf-8-sig", "replace") if self._counts else None


def _read(run: Run, seat: Seat, ended: PassEnded) -> Opinion:
    opinion = Opinion(seat, ended.tree, ended.text if ended.document is None else ended.document)
    if ended.status != "finished":
        return replace(opinion, problem=f"The reviewer did not finish. {one_line(ended.reason, 500)}")
    try:
        opinion = replace(opinion, review=_understood(run, opinion.text))
    except UnreadableReview as error:
        return replace(opinion, problem=str(error))
    # The developer's tests, which the reviewer runs, could write the file. They cannot write the answer.
    try:
        spoken = parse_review(ended.text) if ended.document is not None else None
    except UnreadableReview:
        spoken = None
    if spoken and opinion.review and _weight(spoken) > _weight(opinion.review):
        return replace(opinion, text=ended.text, review=spoken)
    return opinion


def _understood(run: Run, text: str) -> Review:
    review = parse_review(text)
    standing = without_ignored(review.findings, run.history.ignored)
    if not review.rules_on_must_fix and not any(f.severity.at_least(run.settings.fail_on) for f in standing):
        raise UnreadableReview("The review does not say that nothing must be fixed.")
    return review


def _weight(review: Review) -> tuple[bool, bool]:
    return bool(review.must_fix), bool(review.should_fix)
