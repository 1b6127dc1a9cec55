"""Who develops and who reviews."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ralph.agents.choose import BUILTIN, choose_agent, default_agent, name_and_model
from ralph.agents.fit import misfits
from ralph.agents.seam import Agent, describe
from ralph.config.prompts import Prompts
from ralph.config.settings import Settings
from ralph.config.sources import Resolved
from ralph.loop.run import Seat
from ralph.loop.target import Target
from ralph.workspace.container import require_image


def with_agents(target: Target) -> Target:
    resolved = settle_agents(target.resolved, target.repository.main)
    require_image(resolved.settings)
    return replace(target, resolved=resolved)


def settle_agents(resolved: Resolved, project: Path) -> Resolved:
    """With the developer named, and a warning for each setting that an agent will not honour."""
    settings = resolved.settings
    name, _, model = (settings.agent or "").partition(":")
    name = name or default_agent(settings, project) or ""
    settings = settings.with_(agent=f"{name}:{model}" if model else name)
    # A project's model was chosen for its own agent, which is a Claude unless it names one.
    overruled = model or name not in (BUILTIN, "claude")
    if overruled and resolved.from_project("model") and not resolved.from_project("agent"):
        settings = settings.with_(model=None)
    specs = [*(spec.partition("+")[0] for spec in settings.reviewers), *filter(None, [settings.fallback])]
    developer, *others = (name_and_model(spec, settings)[0] for spec in (None, *specs))
    resolved = replace(resolved, settings=settings)
    return replace(resolved, warnings=(*resolved.warnings, *misfits(resolved, developer, others)))


def seat_reviewers(
    target: Target, prompts: Prompts, given: Sequence[Agent], developer: Agent | None
) -> tuple[Seat, ...]:
    """`developer` is the caller's own agent, which also reviews unless another is named."""
    settings, seats = target.settings, []
    for agent in given:
        seats.append(Seat(type(agent).__name__.lower(), "reviewer", agent, target.reviewers_instructions))
    for spec in () if given else settings.reviewers or ("",):
        name, _, focus = spec.partition("+")
        if focus:
            prompts.render(f"focus/{focus}")
        agent = developer if developer and not name else choose_agent(name, settings)
        seats.append(Seat(spec.lstrip("+"), "reviewer", agent, target.reviewers_instructions, focus or None, spec))
    taken: Counter[str] = Counter()
    for seat in seats:
        name = seat.name if len(seats) > 1 and seat.name not in ("", "developer") else "reviewer"
        taken[name] += 1
        seat.name = name if taken[name] == 1 else f"{name}-{taken[name]}"
    return tuple(seats)


def seat_judge(developer: Agent, settings: Settings, *, own: bool) -> Seat:
    """Claude's cheap model where the developer is Claude. Other agents judge with the developer's model."""
    is_claude = not own and describe(developer).startswith(("claude", "builtin (claude"))
    spec = settings.judge or (":haiku" if is_claude else None)
    return Seat("judge", "judge", choose_agent(spec, settings.with_(effort=None)) if spec else developer, "")
