"""Who develops and who reviews."""

from collections import Counter
from collections.abc import Sequence

from ralph.agents.choose import choose_agent
from ralph.agents.seam import Agent
from ralph.config.prompts import Prompts
from ralph.loop.run import Seat
from ralph.loop.target import Target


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
