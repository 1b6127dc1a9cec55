"""What batches remember of each request. It outlives the sandbox, so that merged work is not done again."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ralph import storage
from ralph.workspace.repository import Repository


@dataclass(frozen=True)
class Record:
    key: str = ""
    """Stands for the request and its composition."""
    requests: list[str] = field(default_factory=list)
    """Digests of each wording that a batch has given the sandbox."""
    done: str = ""
    """`clean` or `complete`, if it ended so."""
    collected: str = ""
    """The commit of a fleet's state that the sandbox was made from."""
    seen: str = ""
    """That commit, once the sandbox is complete."""

    @classmethod
    def load(cls, repository: Repository, name: str) -> "Record":
        return cls(**storage.load(_file(repository, name)) or {})

    def saved(self, repository: Repository, name: str, **changes: Any) -> "Record":
        record = replace(self, **changes)
        storage.save(_file(repository, name), vars(record))
        return record


def _file(repository: Repository, name: str) -> Path:
    return repository.state / "batches" / f"{name}.json"
