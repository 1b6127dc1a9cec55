"""From `AGENT[:MODEL]` to an agent."""

from collections.abc import Callable

from ralph.agents.builtin.providers import builtin_agent, has_provider
from ralph.agents.seam import Agent
from ralph.config.settings import Settings
from ralph.errors import UsageError
from ralph.text import one_line

AGENTS: dict[str, Callable[[str | None, Settings], Agent]] = {"builtin": builtin_agent}


def choose_agent(spec: str | None, settings: Settings) -> Agent:
    """What `spec` leaves out is the developer's."""
    name, _, model = (spec or "").partition(":")
    developer, _, developers_model = (settings.agent or "").partition(":")
    if not name or name == (developer or _default(settings, required=False)):
        name, model = name or developer or _default(settings), model or settings.model or developers_model
    if name not in AGENTS:
        raise UsageError(f"There is no agent {one_line(name)}. Use AGENT or AGENT:MODEL, with {', '.join(AGENTS)}.")
    return AGENTS[name](model or None, settings)


def _default(settings: Settings, *, required: bool = True) -> str:
    if has_provider(settings) or not required:
        return "builtin"
    raise UsageError("There is no agent to run. Set ANTHROPIC_API_KEY, or try `sandbox demo`, which needs no key.")
