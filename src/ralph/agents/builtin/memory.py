"""What the built-in agent knows about a project from earlier work. Its checkouts and sandboxes share it."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from ralph import storage
from ralph.errors import ToolError
from ralph.secrets import Secrets
from ralph.text import digest, one_line
from ralph.workspace.repository import Repository

EPISODES = 50
MAX_FACT_CHARACTERS = 20_000
"""In all, since every request pays for them."""


@dataclass(frozen=True)
class Episode:
    task: str
    outcome: str
    summary: str
    date: str = field(default_factory=lambda: time.strftime("%Y-%m-%d"))

    def __str__(self) -> str:
        return f"{self.date}, {self.outcome}: {self.task} -> {self.summary}"


@dataclass(frozen=True)
class Known:
    facts: dict[str, str]
    episodes: list[Episode]


class Memory:
    def __init__(self, repository: Repository) -> None:
        self.path = storage.home() / "memory" / digest(repository.common) / "memory.json"

    def read(self) -> Known:
        record = storage.load(self.path) or {}
        return Known(record.get("facts", {}), [Episode(**episode) for episode in record.get("episodes", ())])

    def remember(self, key: str, value: str) -> None:
        """An empty value forgets the key."""
        with self._changing() as known:
            known.facts.pop(key, None)
            known.facts.update({key: value} if value else {})
            if value and sum(map(len, [*known.facts, *known.facts.values()])) > MAX_FACT_CHARACTERS:
                raise ToolError(f"Facts can have {MAX_FACT_CHARACTERS:,} characters in all. Shorten or forget some.")

    def add_episode(self, task: str, outcome: str, summary: str) -> None:
        redact = Secrets().redact
        with self._changing() as known:
            known.episodes.append(Episode(one_line(redact(task), 150), outcome, one_line(redact(summary), 300)))

    @contextmanager
    def _changing(self) -> Iterator[Known]:
        with storage.locked(self.path.with_name("lock")):
            yield (known := self.read())
            storage.save(self.path, {"facts": known.facts, "episodes": [vars(e) for e in known.episodes[-EPISODES:]]})
