"""What batches remember of each request. It outlives the sandbox, so that merged work is not done again."""

from dataclasses import dataclass, replace
from pathlib import Path

from ralph import storage
from ralph.workspace.repository import Repository


@dataclass(frozen=True)
class Record:
    key: str = ""
    """Stands for the request and its composition."""
    done: str = ""
    """`clean` or `complete`, if it ended so."""
    collected: str = ""
    """The commit of a fleet's state that the sandbox was made from."""
    seen: str = ""
    """That commit, once the sandbox is complete."""

    @classmethod
    def load(cls, repository: Repository, name: str) -> "Record":
        return cls(**storage.load(_file(repository, name)) or {})

    def saved(self, repository: Repository, name: str, **changes: str) -> "Record":
        record = replace(self, **changes)
        storage.save(_file(repository, name), vars(record))
        return record


def _file(repository: Repository, name: str) -> Path:
    return repository.state / "batches" / f"{name}.json"
