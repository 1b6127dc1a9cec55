"""Who does the work."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from ralph.config.option import option


@dataclass(frozen=True, kw_only=True)
class AgentOptions:
    agent: str | None = option(None, "The developer, as AGENT or AGENT:MODEL.", flags=("--agent", "-a"))
    model: str | None = option(None, "The agent's model.")
    effort: Literal["low", "medium", "high", "xhigh", "max"] | None = option(
        None, "How hard the model works on a reply.", env=("CLAUDE_EFFORT",)
    )
    reviewers: Sequence[str] = option(
        (), "A reviewer, as AGENT[:MODEL][+FOCUS]. Repeat it for a panel.", flags=("--reviewer",), metavar="AGENT"
    )
    fallback: str | None = option(None, "AGENT[:MODEL] that takes over at a usage limit.", metavar="AGENT")
    agents: bool = option(False, "Let the developer lead sub-agents.", flags=("--agents/--no-agents",))
