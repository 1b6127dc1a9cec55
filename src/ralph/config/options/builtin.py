"""The built-in agent."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class BuiltinOptions:
    pass
