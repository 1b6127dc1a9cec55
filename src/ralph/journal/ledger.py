"""The passes and tokens of the last hour, shared by a project's runs and kept across restarts."""

import time
from dataclasses import dataclass
from pathlib import Path

from ralph import storage

HOUR = 3600


@dataclass(frozen=True)
class Ledger:
    """Counts in one-minute buckets, so the file stays small however busy the project is."""

    folder: Path

    def add(self, *, passes: int = 0, tokens: int = 0) -> None:
        with storage.locked(self.folder / "ledger.lock"):
            buckets = self._buckets()
            minute = int(time.time() // 60 * 60)
            had = buckets.get(minute, (0, 0))
            buckets[minute] = (had[0] + passes, had[1] + tokens)
            storage.save(self.folder / "ledger.json", {"minutes": [[at, *counts] for at, counts in buckets.items()]})

    def used(self) -> tuple[int, int]:
        """Passes and tokens."""
        counts = self._buckets().values()
        return sum(passes for passes, _ in counts), sum(tokens for _, tokens in counts)

    def free_at(self, *, passes: int = 0, tokens: int = 0) -> float | None:
        """When use will be below both limits again, or None if it is now. 0 is no limit."""
        used_passes = used_tokens = 0
        for minute, counts in sorted(self._buckets().items(), reverse=True):
            used_passes, used_tokens = used_passes + counts[0], used_tokens + counts[1]
            if 0 < passes <= used_passes or 0 < tokens <= used_tokens:
                return minute + 60 + HOUR
        return None

    def _buckets(self) -> dict[int, tuple[int, int]]:
        minutes = (storage.load(self.folder / "ledger.json") or {}).get("minutes", [])
        return {at: (passes, tokens) for at, passes, tokens in minutes if at + 60 + HOUR > time.time()}
