"""When a loop that goes nowhere is stopped. Each rule reads the history and returns its reason, or None."""

import re
import time
from collections.abc import Callable

from ralph.config.options.limits import LimitOptions
from ralph.errors import Stop
from ralph.journal.events import CircuitChanged
from ralph.journal.history import Attempt, History
from ralph.journal.journal import Journal
from ralph.outcome import Outcome
from ralph.text import count, duration, one_line

Rule = Callable[[History, LimitOptions], str | None]


def _idle(history: History, number: int) -> list[Attempt]:
    """The last `number` developer passes, if none of them changed anything."""
    last = list(history.attempts)[-number:]
    return last if len(last) == number and all(attempt.before == attempt.after for attempt in last) else []


def no_progress(history: History, limits: LimitOptions) -> str | None:
    idle = _idle(history, limits.no_progress_threshold)
    return f"The developer changed nothing in {count(len(idle), 'pass')}." if idle else None


def denials(history: History, limits: LimitOptions) -> str | None:
    idle = _idle(history, limits.denial_threshold)
    if idle and all(attempt.denials for attempt in idle):
        return (
            f"The developer was denied something and changed nothing in {count(len(idle), 'pass')}; see audit-log.md."
        )
    return None


def shrinking_output(history: History, limits: LimitOptions) -> str | None:
    idle = _idle(history, 2)
    if idle and idle[1].answer_size < idle[0].answer_size * (1 - limits.output_decline_threshold / 100):
        return f"The developer changes nothing, and its answer shrank by over {limits.output_decline_threshold:g}%."
    return None


def same_error(history: History, limits: LimitOptions) -> str | None:
    last = [error for _, error in history.errors][-limits.same_error_threshold :]
    # Times, addresses and temporary names differ from one run of the same failure to the next.
    kinds = {re.sub(r"\d+\.\d+|\d+ ?m?s\b|0x\w+|ralph-\w{8}|pytest-\d+", "", error) for error in last}
    if len(last) == limits.same_error_threshold and all(last) and len(kinds) == 1:
        return f"`{one_line(last[0].partition(chr(10))[0], 80)}` failed in the same way {len(last)} times."
    return None


def oscillation(history: History, limits: LimitOptions) -> str | None:
    *earlier, previous, latest = ["", "", *history.trees]
    return (
        "The developer took the files back to an earlier state."
        if previous != latest and latest in earlier[2:]
        else None
    )


def plateau(history: History, limits: LimitOptions) -> str | None:
    counts, rounds = [number for number in history.blocking_counts if number], limits.stalemate_rounds
    if history.phase == "reviewed" and len(counts) > rounds and min(counts[-rounds:]) >= min(counts[:-rounds]):
        return f"Blocking findings have not gone down in {count(rounds, 'round')}."
    return None


BREAKER: tuple[Rule, ...] = (denials, no_progress, shrinking_output, same_error)
STALEMATE: tuple[Rule, ...] = (oscillation, plateau)


def permit_development(journal: Journal, limits: LimitOptions) -> None:
    """Raises `Stop` unless another developer pass is worth paying for."""
    history = journal.history
    if history.circuit and history.circuit.state == "half-open" and history.attempts:
        failed = no_progress(history, LimitOptions(no_progress_threshold=1))
        journal.record(CircuitChanged("open" if failed else "closed", failed or "The trial pass made progress."))
    elif reason := _first(BREAKER, history, limits):
        journal.record(CircuitChanged("open", reason))
    if (circuit := history.circuit) and circuit.state == "open":
        left = circuit.ts + limits.cooldown * 60 - time.time()
        # Only a later command gets the trial pass. Otherwise a cooldown of 0 would never stop this one.
        if left > 0 or (history.started and circuit.ts >= history.started.ts):
            reason = f"{circuit.reason} The circuit is open; it allows a trial pass in {duration(left)}."
            raise Stop(Outcome.GUARD, reason, "--auto-reset-circuit")
        journal.record(CircuitChanged("half-open", "The cooldown is over."))
    if reason := _first(STALEMATE, history, limits):
        raise Stop(Outcome.GUARD, f"Stalemate. {reason} Decide the open points yourself.", '--note "…"')


def _first(rules: tuple[Rule, ...], history: History, limits: LimitOptions) -> str | None:
    return next(filter(None, (rule(history, limits) for rule in rules)), None)


def reset_circuit(journal: Journal) -> None:
    if journal.history.attempts or (journal.history.circuit and journal.history.circuit.state != "closed"):
        journal.record(CircuitChanged("closed", "Reset by the user."))
