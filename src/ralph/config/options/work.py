"""Plans, task lists, standing prompts and goals."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class WorkOptions:
    pass
