"""Counts a request's tokens as the prompt cache does. Four bytes stand for a token."""

import hashlib
import json
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from ralph.testing.script import Block, blocks

BYTES_PER_TOKEN = 4
_LOOKBACK = 20
_SECONDS = {"5m": 300, "1h": 3600}


@dataclass
class PromptCache:
    clock: Callable[[], float] = time.time
    minimum: int = 1024
    """The tokens in the shortest prefix that is cached."""
    _entries: dict[bytes, tuple[float, int]] = field(default_factory=dict)

    def usage(self, body: Block) -> Block:
        keys, sizes, marks = _prefixes(body)
        now = self.clock()
        reachable = {at for mark in marks for at in range(max(0, mark - _LOOKBACK + 1), mark + 1)}
        hit = max((at for at in reachable if self._entries.get(keys[at], (0, 0))[0] > now), default=-1)
        if hit >= 0:
            self._entries[keys[hit]] = (now + self._entries[keys[hit]][1], self._entries[keys[hit]][1])
        read = covered = sizes[hit] if hit >= 0 else 0
        written = {"5m": 0, "1h": 0}
        for mark, ttl in marks.items():
            if sizes[mark] >= self.minimum and mark != hit:
                self._entries[keys[mark]] = (now + _SECONDS[ttl], _SECONDS[ttl])
                written[ttl] += max(0, sizes[mark] - covered)
                covered = max(covered, sizes[mark])
        return {
            "input_tokens": sizes[-1] - covered,
            "cache_read_input_tokens": read,
            "cache_creation_input_tokens": covered - read,
            "cache_creation": {f"ephemeral_{ttl}_input_tokens": tokens for ttl, tokens in written.items()},
        }


def billed_tokens(usage: Block) -> float:
    """Input, weighted by its price: cache reads 0.1, five-minute writes 1.25, one-hour writes 2."""
    writes = usage["cache_creation"]
    cached = 1.25 * writes["ephemeral_5m_input_tokens"] + 2 * writes["ephemeral_1h_input_tokens"]
    return float(usage["input_tokens"] + 0.1 * usage["cache_read_input_tokens"] + cached)


def parts(body: Block) -> Iterator[Block]:
    """In the order in which they are cached."""
    yield from body.get("tools", [])
    yield from blocks(body.get("system", []))
    for message in body["messages"]:
        yield from blocks(message["content"])


def _prefixes(body: Block) -> tuple[list[bytes], list[int], dict[int, str]]:
    keys, sizes, marks = [], [], {}
    running, size = hashlib.sha256(body["model"].encode()), 0
    for at, part in enumerate(parts(body)):
        data = json.dumps({k: v for k, v in part.items() if k != "cache_control"}, ensure_ascii=False, sort_keys=True)
        running.update(data.encode())
        size += len(data.encode())
        keys.append(running.digest())
        sizes.append(size // BYTES_PER_TOKEN)
        if part.get("cache_control"):
            marks[at] = part["cache_control"].get("ttl", "5m")
    if body.get("cache_control"):
        marks[len(keys) - 1] = body["cache_control"].get("ttl", "5m")
    return keys, sizes, marks
