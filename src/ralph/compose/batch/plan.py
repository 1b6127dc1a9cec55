"""What is settled for a whole batch before any request begins."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ralph.compose.batch.items import Item, check_items
from ralph.compose.batch.records import Record
from ralph.compose.batch.rows import Row
from ralph.compose.definition import Composition, load_composition
from ralph.compose.position import Position
from ralph.config.settings import Settings
from ralph.errors import UsageError
from ralph.loop.target import CHECKOUT, Target, locate
from ralph.outcome import Outcome
from ralph.text import digest, one_line, read_text
from ralph.workspace import loop_files
from ralph.workspace.overview import overviews
from ralph.workspace.repository import Repository
from ralph.workspace.sandbox import list_sandboxes, lookup


@dataclass(frozen=True)
class Plan:
    target: Target
    """The checkout that the batch was started in."""
    composition: Composition
    role: str | None
    base: str | None
    states: dict[str, str]
    """Of the sandboxes that exist already."""

    @classmethod
    def make(
        cls,
        items: Sequence[Item],
        composition: str,
        role: str | None,
        given: Settings,
        repo: Path | str,
        base: str | None,
    ) -> "Plan":
        check_items(items)
        repository = Repository.find(repo)
        target = locate(repository.main, CHECKOUT, given, whole_branch=False)
        if base and not repository.git.resolve(base):
            raise UsageError(f"There is no branch or commit {one_line(base)}. Fetch it, or name another with --base.")
        names = {item.name for item in items}
        existing = overviews([sandbox for sandbox in list_sandboxes(repository) if sandbox.name in names])
        chosen = load_composition(composition, repository.main).cast(role)
        return cls(target, chosen, role, base, {found.name: found.state for found in existing})

    @property
    def repository(self) -> Repository:
        return self.target.repository

    def base_commit(self, repo: Path | str) -> str:
        """Where a new sandbox would start."""
        here = Repository.find(repo)
        current = lookup(here)
        return here.git.resolve(self.base or (current.base if current else "HEAD")) or here.require_commit()

    def key(self, item: Item) -> str:
        return digest(item.request.strip(), self.composition.name, self.role)

    def row(self, item: Item) -> Row:
        """It has ended already if the work is over and gone, or if the sandbox is someone else's."""
        row, record, state = Row(item.name), Record.load(self.repository, item.name), self.states.get(item.name)
        if record.done and record.key == self.key(item) and state in (None, "merged"):
            since = "merged" if state else "removed. To do it anew, change its text or its name"
            row.end(Outcome.CLEAN, f"An earlier batch finished it, and its sandbox was {since}.", state=record.done)
        elif state and not self._is_ours(item, record):
            row.end(Outcome.USAGE, f"The sandbox {item.name} was not made by a batch. Rename the file, or clean it.")
        return row

    def _is_ours(self, item: Item, record: Record) -> bool:
        folder, known = self.repository.run_folder(item.name), {*record.requests, digest(item.request.strip())}
        if given := Position(folder).request:
            return given in known
        # A batch was killed while it made the sandbox.
        kept = folder / loop_files.REQUEST
        return digest(read_text(kept).strip()) in known if kept.exists() else bool(record.key and not record.done)

    def remember(self, item: Item, row: Row, **more: str) -> None:
        record, done = Record.load(self.repository, item.name), row.state if row.outcome is Outcome.CLEAN else ""
        requests = sorted({*record.requests, digest(item.request.strip())})
        record.saved(self.repository, item.name, key=self.key(item), requests=requests, done=done, **more)
