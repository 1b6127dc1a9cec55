"""A checklist or a task list: one task at a time, marked as done by the loop alone."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ralph.config.settings import Settings
from ralph.errors import UsageError
from ralph.journal.events import Notice, PassEnded, Usage
from ralph.text import clip, count, digest
from ralph.work import shelf
from ralph.work.closing import closing_task
from ralph.work.finishing import Signs, why_unfinished
from ralph.work.items import Format, Item
from ralph.work.layout import Layout
from ralph.work.marks import Marks, read_items
from ralph.work.records import pending_steering, write_output
from ralph.work.seam import Briefing, Progress, Steward, Task
from ralph.work.specs import check_dependencies, full_text, next_item, read_spec

DEFAULTS = {"timeout": 15, "calls": 100}
_BACKGROUND_CHARACTERS, _LOG_CHARACTERS = 24_000, 3000


@dataclass(frozen=True)
class Survey:
    """Where a list stands."""

    next: str | None
    open: int
    total: int
    notices: tuple[str, ...] = ()


class ListWork(Steward):
    def __init__(self, layout: Layout, format: Format) -> None:
        self.layout, self.format = layout, format
        self.name = f"{layout.kind}-{digest(layout.main)[:4]}"
        self.defaults: Mapping[str, object] = {"max_iterations": 10 if layout.kind == "tasks" else 100, **DEFAULTS}
        self.records = (layout.status, layout.outputs)
        named = (layout.list, layout.prompt, layout.steering, layout.summary, layout.log, layout.specs, *self.records)
        self.files = tuple(filter(None, named))
        self._marks: tuple[object, Marks] | None = None
        self._steering = ""
        """What the last pass was given."""

    def survey(self, root: Path) -> Survey:
        """Reads everything, and raises `UsageError` for what would stop a run later."""
        layout, items = self.layout, read_items(root, self.layout, self.format)
        check_dependencies(root, layout, items)
        for path in (layout.prompt, layout.summary):
            shelf.read(root, path)
        if not (item := next_item(root, layout, items)):
            return Survey(None, 0, len(items))
        steering = pending_steering(root, layout) and f"{layout.steering} has work, which comes before the task."
        notices = tuple(filter(None, (read_spec(root, layout, item).missing, steering)))
        return Survey(item.title, len(items) - _done(items), len(items), notices)

    def marks(self, progress: Progress) -> Marks:
        if not self._marks or self._marks[0] is not progress.journal:
            self._marks = progress.journal, Marks(self.layout, self.format, progress)
        return self._marks[1]

    async def next(self, progress: Progress) -> Task | None:
        items = await self._items(progress)
        return self._task(items, progress) or await closing_task(self.layout, progress)

    async def _items(self, progress: Progress) -> Sequence[Item]:
        marks, history = self.marks(progress), progress.journal.history
        try:
            return await marks.settle()
        except UsageError:
            # A list that broke during a pass is the developer's to repair, and `shortfall` tells it so.
            if history.unsettled and marks.before:
                return marks.before
            raise

    def _task(self, items: Sequence[Item], progress: Progress) -> Task | None:
        root, history, reviews = progress.workspace.root, progress.journal.history, progress.workspace.settings.reviews
        current = None if history.task_done else self.marks(progress).current(items)
        # A task that is under way is finished first, or its half would be checked and reviewed as another's.
        stays = current and not current.done and history.development and not _has_open_parts(current, items)
        if not (item := current if stays else next_item(root, self.layout, items)):
            return None
        spec = read_spec(root, self.layout, item)
        return Task(
            history.task.id if history.task and item is current else item.id,
            item.title,
            full_text(item, spec, items),
            reviewed=reviews == "each",
            origin=history.unreviewed_since if reviews == "each" else None,
            listed=True,
            owes_review=reviews != "off",
        )

    async def brief(self, progress: Progress) -> Briefing:
        root, layout, journal = progress.workspace.root, self.layout, progress.journal
        marks = self.marks(progress)
        item = marks.current(marks.before)
        if item and (missing := read_spec(root, layout, item).missing) and missing not in journal.history.notices:
            journal.record(Notice(missing, lasting=True))
        # Not as a note from the user, which the reviewer would get too: the developer can write this file.
        self._steering = pending_steering(root, layout)
        news = self._steering and progress.prompts.render("work/steering", file=layout.steering, text=self._steering)
        log = (shelf.read_bytes(root, layout.log) or b"").decode("utf-8-sig", "replace") if layout.log else ""
        context = progress.prompts.render("work/task", item=item, layout=layout, log=clip(log.strip(), _LOG_CHARACTERS))
        return Briefing(await asyncio.to_thread(self._guidance, progress), context, news)

    def _guidance(self, progress: Progress) -> str:
        root, layout = progress.workspace.root, self.layout
        # A standing prompt's plan is where its agent keeps notes, which would void the cache after every pass.
        prose = "" if layout.kind == "prompt" else self.format.prose(self.marks(progress).kept)
        background = {layout.summary: shelf.read(root, layout.summary), layout.list: prose}
        return progress.prompts.render(
            "work/list",
            layout=layout,
            project=project_line(progress.workspace.settings),
            checked=is_checked(progress),
            prompt=shelf.read(root, layout.prompt),
            background={path: clip(text, _BACKGROUND_CHARACTERS) for path, text in background.items() if text},
        )

    async def after_pass(self, ended: PassEnded, progress: Progress) -> None:
        history = progress.journal.history
        self.marks(progress).restore()
        title, usage = history.task.title if history.task else "", history.pass_usage.get(ended.id, Usage())
        write_output(progress.workspace.root, self.layout, ended, title, usage)

    async def shortfall(self, task_id: str, progress: Progress) -> str | None:
        marks, history = self.marks(progress), progress.journal.history
        marks.restore()
        try:
            items = marks.read()
        except UsageError as error:
            return f"The list is broken. {error}"
        if not (history.task and history.task.listed and history.development):
            return None
        item, was = marks.current(items), marks.current(marks.before)
        # Agents leave notes under their task, so new details send it back only once.
        reworded = item and was and (item.title != was.title or (item.text != was.text and history.task_passes == 1))
        # Only a standing prompt has its agent choose by its own lights, and not the first open task.
        strayed = self.layout.kind == "prompt" and _done(items) > _done(marks.before)
        changed = await _has_changed(progress, await progress.workspace.current())
        return why_unfinished(Signs(history.development, item, changed, bool(reworded), strayed, bool(self._steering)))

    async def complete(self, task_id: str, progress: Progress) -> None:
        history, marks = progress.journal.history, self.marks(progress)
        marks.restore()
        if history.task and history.verified and not await _has_changed(progress, history.verified):
            progress.journal.record(Notice(f"Done without a change to any file: {history.task.title}", lasting=True))
        await marks.tick()

    async def leave(self, progress: Progress) -> None:
        await self.marks(progress).settle()
        self.marks(progress).release()
        if pending_steering(progress.workspace.root, self.layout) not in ("", self._steering):
            progress.journal.record(Notice(f"{self.layout.steering} has work that no pass has seen.", lasting=True))

    def summary(self, progress: Progress) -> str:
        tally, done = progress.journal.history.tally, progress.journal.history.tasks_done
        total = f"{self.layout.list} is finished: {count(tally.total if tally else 0, 'task')}"
        return f"{total}, {done:,} by this command" if done else total


async def _has_changed(progress: Progress, tree: str) -> bool:
    """What the checks write is no sign of work."""
    history = progress.journal.history
    leftovers = set(history.checked.leftovers if history.checked else ())
    return any(change.path not in leftovers for change in await progress.workspace.changes(history.origin, tree))


def _done(items: Sequence[Item]) -> int:
    return sum(item.done for item in items)


def is_checked(progress: Progress) -> bool:
    started = progress.journal.history.started
    return bool(started and started.checks)


def project_line(settings: Settings) -> str:
    kind = settings.project_type if settings.project_type not in ("unknown", "generic") else None
    return ", ".join(filter(None, (settings.project_name, kind)))


def _has_open_parts(item: Item, items: Sequence[Item]) -> bool:
    return any(other.parent == item.id and not other.done for other in items)
