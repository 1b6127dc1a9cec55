"""Keeping to a budget in dollars."""

from ralph.errors import Stop, UsageError
from ralph.journal.events import Usage
from ralph.outcome import Outcome
from ralph.text import dollars


def unknown_price(model: str) -> UsageError:
    return UsageError(f"A budget cannot be kept, as the price of {model} is unknown. Drop it or choose another model.")


def is_spent(usage: Usage, budget: float | None) -> bool:
    if budget is None:
        return False
    if usage.cost is None:
        raise unknown_price("this agent's model")
    return usage.cost >= budget


def require_budget(usage: Usage, budget: float | None) -> None:
    if is_spent(usage, budget):
        spent = f"{dollars(usage.cost)} is spent of a budget of {dollars(budget)}."
        raise Stop(Outcome.GUARD, f"{spent} Running again grants the budget anew.")
