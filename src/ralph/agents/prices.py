"""What tokens cost, from the table that ships in genai-prices. Nothing is fetched."""

from dataclasses import replace
from functools import cache

from ralph.agents.budget import unknown_price
from ralph.config.settings import Settings
from ralph.journal.events import Usage


def priced(usage: Usage, model: str, provider: str | None, *, hour_writes: int = 0) -> Usage:
    """`hour_writes` is the part of the cache writes that lasts an hour."""
    import genai_prices

    tokens = genai_prices.Usage(
        input_tokens=usage.input + usage.cache_read + usage.cache_write,
        output_tokens=usage.output,
        cache_read_tokens=usage.cache_read,
        cache_write_tokens=usage.cache_write,
        cache_write_1h_tokens=hour_writes,
    )
    try:
        return replace(usage, cost=float(genai_prices.calc_price(tokens, model, provider_id=provider).total_price))
    except LookupError:
        return replace(usage, cost=None)


@cache
def context_window(model: str, provider: str) -> int | None:
    import genai_prices

    try:
        return genai_prices.calc_price(genai_prices.Usage(), model, provider_id=provider).model.context_window
    except LookupError:
        return None


def require_price(model: str, provider: str | None, settings: Settings) -> None:
    budgeted = settings.budget is not None or settings.pass_budget is not None
    if budgeted and priced(Usage(), model, provider).cost is None:
        raise unknown_price(model)
