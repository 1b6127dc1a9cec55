"""From `AGENT[:MODEL]` to an agent."""

import os
from pathlib import Path

from ralph.agents.builtin.providers import builtin_agent, has_provider
from ralph.agents.external.clis import CLIS, external_agent, installed
from ralph.agents.seam import Agent
from ralph.config.settings import Settings
from ralph.errors import UsageError
from ralph.text import one_line
from ralph.workspace.container import ENGINES

BUILTIN = "builtin"
AGENTS = (BUILTIN, *CLIS)
_WRITTEN_FOR_CLAUDE = (".ralphrc", ".ralph/config", ".agent")
_NO_AGENT = (
    "There is no agent to run. Set ANTHROPIC_API_KEY or another provider's key, install one of claude, codex, "
    "copilot, cursor, gemini and opencode, or try `sandbox demo`, which needs neither."
)


def choose_agent(spec: str | None, settings: Settings) -> Agent:
    """What `spec` leaves out is the developer's. So are the user's arguments, unless it names an agent."""
    name, model = name_and_model(spec, settings)
    if name == BUILTIN:
        return builtin_agent(model, settings)
    return external_agent(name, model, settings, () if (spec or "").partition(":")[0] else settings.agent_args)


def name_and_model(spec: str | None, settings: Settings) -> tuple[str, str | None]:
    name, _, model = (spec or "").partition(":")
    developer, _, developers_model = (settings.agent or "").partition(":")
    developer = developer or default_agent(settings) or ""
    if not name or name == developer:
        name, model = developer, model or settings.model or developers_model
    if not name:
        raise UsageError(_NO_AGENT)
    if name not in AGENTS:
        raise UsageError(f"There is no agent {one_line(name)}. Use AGENT[:MODEL] or :MODEL, with {', '.join(AGENTS)}.")
    on_anthropic = os.environ.get("ANTHROPIC_API_KEY") and settings.provider in (None, "anthropic")
    uses_claude = name == "claude" or (name == BUILTIN and on_anthropic and not settings.base_url)
    return name, model or (settings.claude_model if uses_claude else None)


def default_agent(settings: Settings, project: Path | None = None) -> str | None:
    if settings.agent_command:
        return "command"
    if settings.provider or settings.base_url:
        return BUILTIN
    # A container has its own programs, and the stock image has claude.
    clis = ["claude"] if settings.isolation in ENGINES else installed(settings)
    if project and "claude" in clis and any((project / name).exists() for name in _WRITTEN_FOR_CLAUDE):
        return "claude"
    return BUILTIN if has_provider(settings) else next(iter(clis), None)
