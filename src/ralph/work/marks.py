"""A list's file during a run: read it, notice what others did to it, and change its marks."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from difflib import SequenceMatcher
from functools import partial
from pathlib import Path

from ralph.errors import UsageError
from ralph.journal.events import Notice, Tallied
from ralph.text import count, one_line
from ralph.work import shelf
from ralph.work.items import Format, Item, with_parents
from ralph.work.layout import Layout
from ralph.work.records import with_entry
from ralph.work.seam import Progress
from ralph.workspace.edits import Edit, commit_edits


def read_items(root: Path, layout: Layout, format: Format) -> Sequence[Item]:
    data = shelf.read_bytes(root, layout.list)
    if data is None and layout.kind != "prompt":
        raise UsageError(f"There is no {layout.list}. Restore it, or name another list.")
    return format.parse(data or b"")


class Marks:
    def __init__(self, layout: Layout, format: Format, progress: Progress) -> None:
        self._layout, self._format, self._progress = layout, format, progress
        self._root, self._history = progress.workspace.root, progress.journal.history
        self._shelf = shelf.Shelf(self._root, progress.folder)

    @property
    def kept(self) -> bytes:
        """The list as it was when the loop last looked, which was before the current pass."""
        return self._shelf.copies.get(self._layout.list, b"")

    @property
    def before(self) -> Sequence[Item]:
        return self._format.parse(self.kept) if self.kept else ()

    def read(self) -> Sequence[Item]:
        return read_items(self._root, self._layout, self._format)

    def restore(self) -> None:
        if lost := self._shelf.restore():
            self._progress.workspace.forget()
            self._tell(f"Restored {', '.join(lost)}, which had been deleted or emptied.")

    def current(self, items: Sequence[Item]) -> Item | None:
        """The current task's item. Agents like to reword or move a line as they tick it."""
        task, ids = self._history.task, self._ids
        if not task or not task.listed:
            return None
        if found := next((item for item in items if item.id in ids), None):
            return found
        known = {item.id for item in self.before}
        new = [item for item in items if item.id not in known] if ids & known else []
        best = max(new, key=lambda item: _likeness(task.title, item.title), default=None)
        return best if best and _likeness(task.title, best.title) > 0.8 else None

    async def tick(self) -> None:
        """Tick the current task and log it, in the work tree and in a commit. Doing it again changes nothing."""
        items = self.read()
        if not (item := self.current(items)):
            return
        asked = self._covered(self.before) | {item.id}
        ids = {part.id for part in with_parents(item, items)} & asked
        edits: dict[str, Edit] = {self._layout.list: partial(self._marked, ids=ids | self._ids, done=True)}
        if self._layout.log:
            edits[self._layout.log] = partial(with_entry, item=item, ended=self._history.development)
        await self._apply(edits, f"mark as done: {item.title}")

    async def settle(self) -> Sequence[Item]:
        """Undo a tick that was not earned, name the open tasks that went another way, and remember the rest."""
        self.restore()
        items, history = self.read(), self._history
        item, covered = self.current(items), self._covered(self.before)
        ticked = {other.id for other in items if other.done and (other.id in covered or other is item)}
        if item and ticked and history.unsettled:
            await self._apply(
                {self._layout.list: partial(self._marked, ids=ticked, done=False)}, f"reopen: {item.title}"
            )
            self._progress.journal.record(Notice(f"Undid the tick on a task that is not done: {item.title}"))
            items = self.read()
        self._report(items, covered if item or history.task_done else ())
        copies = {path: shelf.read_bytes(self._root, path) or b"" for path in (self._layout.list, self._layout.prompt)}
        tally = Tallied(sum(not other.done for other in items), len(items), item.id if item else None)
        self._progress.journal.record(tally)
        self._shelf.keep({path: data for path, data in copies.items() if data.strip()})
        return items

    def release(self) -> None:
        """From here on, every edit is the user's."""
        self._shelf.clear()

    @property
    def _ids(self) -> set[str]:
        history = self._history
        return {id for id in (history.task and history.task.id, history.alias) if id}

    def _covered(self, items: Sequence[Item]) -> set[str]:
        """The open items that the current task was asked to finish."""
        ids = self._ids
        item = next((item for item in items if item.id in ids), None)
        return {part.id for part in with_parents(item, items) if not part.done} if item else set()

    def _report(self, items: Sequence[Item], excused: Collection[str]) -> None:
        was_open = Counter(item.title for item in self.before if not item.done and item.id not in excused)
        if not (closed := was_open - Counter(item.title for item in items if not item.done)):
            return
        done = {item.title for item in items if item.done}
        for how, titles in (("ticked in", closed.keys() & done), ("removed from", closed.keys() - done)):
            if named := [title for title in closed if title in titles]:
                what = (
                    f"{count(len(named), 'open task')} {'was' if len(named) == 1 else 'were'} {how} {self._layout.list}"
                )
                self._tell(f"{what} during the run, without being checked: {one_line('; '.join(named), 3000)}")

    def _marked(self, data: bytes, ids: Collection[str], done: bool) -> bytes:
        # The committed version may be older than the work tree's, and need not even be a list.
        with suppress(UsageError):
            for item in [item for item in self._format.parse(data) if item.id in ids and item.done != done]:
                data = self._format.mark(data, item, done)
        return data

    async def _apply(self, edits: Mapping[str, Edit], subject: str) -> None:
        workspace = self._progress.workspace
        for path, edit in edits.items():
            _edit(self._root, path, edit)
        workspace.forget()
        last = self._history.development
        conventional = last and re.match(r"[a-z]+(?:\(.{1,40}\))?!?: ", last.text.lstrip())
        subject = f"chore: {subject}" if conventional else subject[0].upper() + subject[1:]
        await commit_edits(workspace, edits, one_line(subject, 100))

    def _tell(self, text: str) -> None:
        self._progress.journal.record(Notice(text, lasting=True))


def _edit(root: Path, path: str, edit: Edit) -> None:
    old = shelf.read_bytes(root, path) or b""
    if (new := edit(old)) != old:
        shelf.write(root, path, new)


def _likeness(title: str, other: str) -> float:
    return SequenceMatcher(None, title, other).ratio() + (title in other)
