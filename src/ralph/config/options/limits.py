"""When a run stops by itself."""

from dataclasses import dataclass

from ralph.config.option import option


@dataclass(frozen=True, kw_only=True)
class LimitOptions:
    timeout: float = option(
        60, "Minutes for one pass.", flags=("--timeout", "-t"), env=("CLAUDE_TIMEOUT_MINUTES",), minimum=0.001
    )
    idle_timeout: float = option(15, "Minutes that a pass may be silent.", minimum=0.001)
    max_turns: int = option(200, "Model calls in one pass.", minimum=1)
    budget: float | None = option(None, "Dollars for this command.", minimum=0)
    pass_budget: float | None = option(None, "Dollars for one pass.", env=("RALPH_BUDGET_USD",), minimum=0)
    calls: int = option(
        0, "Passes an hour in this project; 0 for any.", flags=("--calls", "-c"), env=("MAX_CALLS_PER_HOUR",), minimum=0
    )
    tokens_per_hour: int = option(
        0, "Tokens an hour in this project; 0 for any.", env=("MAX_TOKENS_PER_HOUR",), minimum=0
    )
    max_wait: float = option(360, "Minutes that one pass may wait for usage limits to reset.", minimum=0)
    retries: int = option(6, "Further tries for a model call after a passing fault.", flags=(), minimum=0)
    stalemate_rounds: int = option(3, "Reviews in a row without fewer blocking findings.", flags=(), minimum=1)
    no_progress_threshold: int = option(
        3, "Passes in a row that change nothing.", flags=(), env=("CB_NO_PROGRESS_THRESHOLD",), minimum=1
    )
    same_error_threshold: int = option(
        5, "Iterations in a row with the same failure.", flags=(), env=("CB_SAME_ERROR_THRESHOLD",), minimum=1
    )
    output_decline_threshold: float = option(
        70,
        "Percent by which answers may shrink while nothing changes.",
        flags=(),
        env=("CB_OUTPUT_DECLINE_THRESHOLD",),
        minimum=0,
    )
    denial_threshold: int = option(
        2,
        "Passes in a row that are denied something and change nothing.",
        flags=(),
        env=("CB_PERMISSION_DENIAL_THRESHOLD",),
        minimum=1,
    )
    cooldown: float = option(
        30, "Minutes until an open circuit allows a trial pass.", flags=(), env=("CB_COOLDOWN_MINUTES",), minimum=0
    )
    auto_reset_circuit: bool = option(False, "Close the circuit breaker at the start.", env=("CB_AUTO_RESET",))
