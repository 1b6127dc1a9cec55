"""Settings that an agent cannot honour. None is dropped in silence.

A flag is an error, since the user asked for it just now. A file's key or a variable serves many runs and agents, so it
is announced. A --budget that cannot be kept is an error wherever it is from.
"""

from collections.abc import Iterator, Sequence

from ralph.agents.choose import BUILTIN
from ralph.agents.external.allowed import parse_rules
from ralph.agents.external.clis import CLIS
from ralph.config.sources import FIELDS, Resolved
from ralph.errors import UsageError

FOR_THE_DEVELOPER = ("agents", "agent_args", "allowed_tools", "permission_mode", "output_format")
OPTIONAL = (*FOR_THE_DEVELOPER, "effort", "max_turns", "budget", "pass_budget")
_BUILTINS_OWN = ("provider", "base_url", "lsp", "extra_tools", "auto_test")
_BUILTIN_SUPPORTS = frozenset({"agents", "effort", "max_turns", "budget", "pass_budget"})


def misfits(resolved: Resolved, developer: str, others: Sequence[str]) -> Iterator[str]:
    """Yields what to announce. `others` are the reviewers and the fallback."""
    settings = resolved.settings
    parse_rules(settings.allowed_tools or "")
    if developer != BUILTIN and (toolset := CLIS[developer].toolset):
        toolset.rules("write", settings.allowed_tools)
    agents = list(dict.fromkeys([developer, *others]))
    for name in filter(lambda name: _is_asked_for(name, resolved), OPTIONAL):
        concerned, origin = agents[:1] if name in FOR_THE_DEVELOPER else agents, resolved.values[name].origin
        unable = [agent for agent in concerned if name not in _supports(agent, resolved)]
        if unable and (name == "budget" or (origin.startswith("-") and unable == concerned)):
            raise UsageError(f"{origin} is not supported by {' or '.join(unable)}. Drop it, or choose another agent.")
        if unable:
            yield f"{origin} has no effect on {' or '.join(unable)}."
    for name in () if BUILTIN in agents else _BUILTINS_OWN:
        if _is_asked_for(name, resolved) and (origin := resolved.values[name].origin).startswith("-"):
            raise UsageError(f"{origin} is for the built-in agent. Drop it, or use --agent builtin.")
    if settings.network == "none" and (clis := [agent for agent in agents if agent != BUILTIN]):
        yield f"{' and '.join(clis)} must reach a model, so the network is closed only for checks and hooks."


def _is_asked_for(name: str, resolved: Resolved) -> bool:
    # Nothing asks for permission in any agent, which is all that this mode says.
    value = getattr(resolved.settings, name)
    return name in resolved.values and value not in (FIELDS[name].default, "bypassPermissions")


def _supports(agent: str, resolved: Resolved) -> frozenset[str]:
    if agent == BUILTIN:
        return _BUILTIN_SUPPORTS
    uncounted = {"budget"} if agent == "claude" and resolved.settings.output_format == "text" else set()
    return (CLIS[agent].supports | {"agent_args"}) - uncounted
