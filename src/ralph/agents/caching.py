"""Where a conversation is marked for Anthropic's prompt cache, and for how long.

A role waits while the other works, often for longer than the cache's five minutes, and would then pay to write all of
its context again. Keeping a prefix for an hour costs 2 times the input price instead of 1.25, but only on the tokens
that are not cached yet. So the hour is asked for on a turn that adds little to much.
"""

from collections.abc import Sequence
from typing import Any

Block = dict[str, Any]

_LITTLE = 0.1
_GROWTH = 1.3


def mark_for_cache(system: Block, turns: Sequence[Block], *, long_waits: bool) -> None:
    """`long_waits` says that the wait after this pass is likely to outlast five minutes."""
    ours = [at for at, turn in enumerate(turns) if turn["role"] == "user"]
    anchor = ours[-1] if long_waits else _anchor(turns)
    system["cache_control"] = _control(lasting=anchor >= 0)
    # The turn before is marked too: the cache looks back only 20 blocks from a mark, and one turn can add more.
    for at in {*ours[-2:], anchor} - {-1}:
        turns[at]["content"][-1]["cache_control"] = _control(lasting=at <= anchor)


def _control(*, lasting: bool) -> Block:
    return {"type": "ephemeral", "ttl": "1h"} if lasting else {"type": "ephemeral"}


def _anchor(turns: Sequence[Block]) -> int:
    """The last turn that was worth an hour, or -1. It depends only on the turns up to it, so later requests agree."""
    anchor, covered, size, sent = -1, 0, 0, 0
    for at, turn in enumerate(turns):
        size += len(str(turn["content"]))
        if turn["role"] == "user":
            if size - sent < size * _LITTLE and size > covered * _GROWTH:
                anchor, covered = at, size
            sent = size
    return anchor
