"""A command's imports live for good, so the garbage collector need never look at them."""

import gc

_STARTING, _WORKING = 2_000_000, 20_000


def starting() -> None:
    gc.set_threshold(_STARTING)


def started() -> None:
    """For when everything is imported, as it is once a model has answered."""
    if gc.get_threshold()[0] == _STARTING:
        gc.freeze()
        gc.set_threshold(_WORKING)
