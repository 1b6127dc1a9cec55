"""What Ralph remembers of a conversation that a CLI holds. The CLI cannot reach this file."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Self

from ralph import storage
from ralph.agents.seam import Answer
from ralph.journal.events import Usage


@dataclass(frozen=True)
class Session:
    id: str | None = None
    """The CLI's own. Never "the latest", which could be the user's."""
    brief: str = ""
    """The last one that was sent."""
    delivered: bool = False
    answer: Answer | None = None
    totals: dict[str, Usage] = field(default_factory=dict)

    @classmethod
    def load(cls, path: Path) -> Self:
        if not (saved := storage.load(path)):
            return cls()
        totals = {model: Usage(**usage) for model, usage in saved["totals"].items()}
        return cls(**{**saved, "answer": saved["answer"] and Answer(**saved["answer"]), "totals": totals})

    def save(self, path: Path) -> None:
        storage.save(path, asdict(self))
