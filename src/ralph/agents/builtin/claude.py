"""Claude as a model. Its SDK takes a second to import, so that waits for the first pass."""

from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field

from ralph.agents.builtin.model import Connection
from ralph.importing import heavy_import


@dataclass(frozen=True)
class Claude:
    name: str
    api_key: str = field(repr=False)
    base_url: str | None = None
    effort: str | None = None
    payer: str = "ANTHROPIC_API_KEY"
    vendor: str = "anthropic"

    def connect(self) -> AbstractAsyncContextManager[Connection]:
        with heavy_import():
            from ralph.agents.builtin import claude_sdk

        return claude_sdk.connect(self.name, self.effort, self.api_key, self.base_url)
