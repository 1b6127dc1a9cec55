"""Sessions: a small record, rewritten after each turn, beside an append-only conversation."""

import shutil
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from uuid import uuid4

from ralph import storage
from ralph.assistant.folders import repository_for
from ralph.errors import UsageError
from ralph.text import digest, one_line
from ralph.workspace.git import Git
from ralph.workspace.sandbox import is_busy

CONVERSATION = "messages"
NEW, WORKING, DONE = "new", "working", "done"


@dataclass
class Session:
    id: str
    workspace: str
    git: str = ""
    """The git directory in which refs pin its snapshots."""
    provider: str = ""
    model: str = ""
    base_url: str | None = None
    status: str = NEW
    turns: int = 0
    cost: float | None = 0.0
    task: str = ""
    brief: str = ""
    """The id of that task while it can be carried on, and otherwise empty."""
    head: str = ""
    origin: str = ""
    """The snapshot from when it began."""
    seen: str = ""
    """The snapshot that the model last worked on."""
    updated: float = field(default_factory=time.time)

    @classmethod
    def start(cls, root: Path) -> "Session":
        """It is not stored until it is saved."""
        while (_folder() / (id := uuid4().hex[:6])).exists():
            pass
        return cls(id, str(root))

    @property
    def folder(self) -> Path:
        return _folder() / self.id

    @property
    def conversation(self) -> Path:
        return self.folder / f"{CONVERSATION}.jsonl"

    @property
    def refs(self) -> str:
        return f"refs/ralph/sessions/{self.id}"

    def would_carry_on(self, task: str, context: str) -> bool:
        """Whether this is the task that it has not finished."""
        return self.brief.startswith(digest(task, context))

    def is_running(self) -> bool:
        """A session that was killed says that it is working too."""
        root = Path(self.workspace)
        return self.status == WORKING and root.is_dir() and is_busy(repository_for(root), root)

    def save(self) -> None:
        self.updated = time.time()
        storage.save(self.folder / "meta.json", vars(self))

    def refresh(self) -> None:
        """Another command may have used it since it was read."""
        vars(self).update(storage.load(self.folder / "meta.json") or {})

    def remove(self) -> None:
        if self.git and Path(self.git).is_dir():
            git = Git(Path(self.git))
            deletions = git.raw("--git-dir=.", "for-each-ref", "--format=delete %(refname)", self.refs)
            git("--git-dir=.", "update-ref", "--stdin", stdin=deletions)
        shutil.rmtree(self.folder)


def _folder() -> Path:
    return storage.home() / "sessions"


def _readable() -> Iterator[Session]:
    for path in _folder().glob("*/meta.json"):
        # One damaged record must not hide the others. Asked for by id, it is reported.
        with suppress(UsageError):
            yield _load(path)


def _load(path: Path) -> Session:
    try:
        return Session(**(storage.load(path) or {}))
    except TypeError as error:
        raise UsageError(f"{path} is damaged. Repair it, or remove its folder.") from error


def list_sessions(root: Path | None = None) -> list[Session]:
    """The latest first."""
    found = (session for session in _readable() if root is None or session.workspace == str(root))
    return sorted(found, key=lambda session: -session.updated)


def find_session(prefix: str) -> Session:
    found = [path for path in _folder().glob("*/meta.json") if prefix and path.parent.name.startswith(prefix)]
    if len(found) != 1:
        problem = "Several sessions start with" if found else "There is no session"
        raise UsageError(f"{problem} {one_line(prefix)}. `ralph sessions list` shows them.")
    return _load(found[0])


def older_than(days: float, root: Path | None = None) -> list[Session]:
    return [session for session in list_sessions(root) if session.updated < time.time() - days * 86400]
