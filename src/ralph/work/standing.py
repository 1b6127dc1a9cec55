"""A standing prompt: the same words in one continued conversation, with or without a plan to work through."""

import time
from collections import deque
from dataclasses import replace
from pathlib import Path
from uuid import uuid4

from ralph import storage
from ralph.errors import Stop, UsageError
from ralph.journal.events import Notice, PassEnded
from ralph.outcome import Outcome
from ralph.text import count, digest, one_line
from ralph.work import shelf
from ralph.work.answers import Claims, claims
from ralph.work.closing import closing_task
from ralph.work.items import Format
from ralph.work.layout import Layout
from ralph.work.listed import ListWork, Survey, is_checked, project_line
from ralph.work.runs import SESSION
from ralph.work.seam import Briefing, Progress, Task

_STANDING = "standing-"
_RECENT, _ENOUGH = 10, 5


class StandingPrompt(ListWork):
    """While its plan has no boxes, the prompt itself is the one task, until the developer signals the end."""

    def __init__(self, layout: Layout, format: Format) -> None:
        super().__init__(layout, format)
        self._said: deque[Claims] = deque(maxlen=1000)
        """Only this command's. The signals of a run that was killed belong to that run."""

    def survey(self, root: Path) -> Survey:
        if not shelf.read(root, self.layout.prompt):
            raise UsageError(f"{self.layout.prompt} is empty. Say in it what should be done.")
        survey = super().survey(root)
        return survey if survey.total else replace(survey, next=f"Follow {self.layout.prompt}")

    async def next(self, progress: Progress) -> Task | None:
        items = await self._items(progress)
        task = self._task(items, progress) if items else self._whole(progress)
        if task:
            self._enforce_limits(progress)
        return task or await closing_task(self.layout, progress)

    def _whole(self, progress: Progress) -> Task | None:
        history, workspace = progress.journal.history, progress.workspace
        if history.done and history.done.id.startswith(_STANDING) and history.done.ts > history.began:
            return None
        id = _STANDING + digest(history.done.ts if history.done else "")
        text, reviewed = shelf.read(workspace.root, self.layout.prompt), workspace.settings.reviews != "off"
        origin = history.unreviewed_since if reviewed else None
        return Task(id, f"Follow {self.layout.prompt}", text, reviewed, origin=origin, owes_review=reviewed)

    def _enforce_limits(self, progress: Progress) -> None:
        settings, history, said = progress.workspace.settings, progress.journal.history, list(self._said)
        tests, signals = said[-settings.max_test_loops :], said[-settings.max_done_signals :]
        if sum(claim.only_tested for claim in tests) == settings.max_test_loops:
            reason = f"The developer did nothing but test in {count(len(tests), 'pass')}, and work is still open."
            raise Stop(Outcome.GUARD, f"{reason} MAX_CONSECUTIVE_TEST_LOOPS sets that limit.")
        idle = history.phase == "sent back" and history.task_passes >= settings.max_done_signals
        if idle and sum(claim.complete for claim in signals) == settings.max_done_signals:
            reason = f"In {count(len(signals), 'pass')} the developer said that all is done."
            raise Stop(Outcome.GUARD, f"{reason} {one_line(history.sent_back.partition('. ')[0])}.", '--note "…"')

    async def brief(self, progress: Progress) -> Briefing:
        briefing = await super().brief(progress)
        if _is_whole(progress):
            project = project_line(progress.workspace.settings)
            guidance = progress.prompts.render("work/standing", project=project, checked=is_checked(progress))
            briefing = replace(briefing, guidance=guidance)
        # An agent CLI ignores a changed system prompt in a conversation that it resumes.
        return replace(briefing, conversation=digest(_session(progress), briefing.guidance))

    async def after_pass(self, ended: PassEnded, progress: Progress) -> None:
        await super().after_pass(ended, progress)
        self._said.append(said := claims(ended.text))
        recent, limit = list(self._said)[-_RECENT:], progress.workspace.settings.test_percentage
        warning = f"More than {limit:g}% of the recent passes did nothing but test."
        many = len(recent) >= _ENOUGH and 100 * sum(claim.only_tested for claim in recent) > limit * len(recent)
        if many and warning not in progress.journal.history.notices:
            progress.journal.record(Notice(warning, lasting=True))
        if said.blocked:
            raise Stop(Outcome.BLOCKED, f"The developer is blocked: {one_line(said.blocked, 2000)}", '--note "…"')

    async def shortfall(self, task_id: str, progress: Progress) -> str | None:
        ended = progress.journal.history.development
        if (reason := await super().shortfall(task_id, progress)) or not _is_whole(progress):
            return reason
        if any(not item.done for item in self.marks(progress).read()):
            return f"{self.layout.list} has open tasks."
        return None if ended and claims(ended.text).exits else "It has not signalled the end. Take the next step."

    async def leave(self, progress: Progress) -> None:
        self._said.clear()
        await super().leave(progress)

    def summary(self, progress: Progress) -> str:
        return "The developer signalled the end" if _is_whole(progress) else super().summary(progress)


def _is_whole(progress: Progress) -> bool:
    task = progress.journal.history.task
    return bool(task and task.id.startswith(_STANDING))


def _session(progress: Progress) -> str:
    settings, iteration = progress.workspace.settings, progress.journal.history.iteration
    if not settings.session_continuity:
        return f"iteration {iteration}"
    session = storage.load(progress.folder / SESSION)
    if not session or time.time() - session["began"] >= settings.session_expiry * 3600:
        storage.save(progress.folder / SESSION, session := {"id": uuid4().hex, "began": time.time()})
    return str(session["id"])
