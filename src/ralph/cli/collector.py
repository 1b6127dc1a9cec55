"""The model's libraries make about a million objects on import. Collecting as they do doubles the start-up time."""

import gc


def starting() -> None:
    gc.set_threshold(2_000_000)


def started() -> None:
    """What start-up made lives for good, and the collector can go back to work."""
    gc.freeze()
    gc.set_threshold(20_000)
