"""What a run, or a part of one, used."""

from collections import Counter
from dataclasses import dataclass, field

from ralph.journal import events as e


@dataclass
class Totals:
    passes: int = 0
    model_calls: int = 0
    usage: e.Usage = field(default_factory=e.Usage)
    tools: Counter[str] = field(default_factory=Counter)
    seconds: float = 0.0

    @property
    def cache_share(self) -> float:
        return cache_share(self.usage)

    def apply(self, event: e.Event) -> None:
        match event:
            case e.ModelCalled():
                self.model_calls += event.calls
                self.usage += event.usage
            case e.ToolCalled():
                self.tools[event.tool] += 1
            case e.PassEnded():
                self.passes += 1


def cache_share(usage: e.Usage) -> float:
    """The part of all input that was read from the cache."""
    return usage.cache_read / max(usage.tokens - usage.output, 1)
