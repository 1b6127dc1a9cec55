"""Which provider and model the built-in agent uses."""

import os

from ralph.agents.prices import require_price
from ralph.agents.seam import Agent
from ralph.config.settings import Settings
from ralph.errors import UsageError

ALIASES = {"sonnet": "claude-sonnet-5-6", "opus": "claude-opus-5-6", "haiku": "claude-haiku-5-5"}
DEFAULT = "sonnet"


def has_provider(settings: Settings) -> bool:
    return bool(os.environ.get("ANTHROPIC_API_KEY", "").strip())


def builtin_agent(model: str | None, settings: Settings) -> Agent:
    if not has_provider(settings):
        raise UsageError("The built-in agent needs a key. Set ANTHROPIC_API_KEY.")
    name = ALIASES.get(model or DEFAULT) or str(model)
    require_price(name, "anthropic", settings)

    from ralph.agents.builtin.agent import BuiltinAgent
    from ralph.agents.builtin.claude import Claude

    return BuiltinAgent(Claude(name, os.environ["ANTHROPIC_API_KEY"].strip(), effort=settings.effort))
