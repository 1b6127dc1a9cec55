"""Agent CLIs and containers."""

from collections.abc import Sequence
from dataclasses import dataclass

from ralph.config.option import option


@dataclass(frozen=True, kw_only=True)
class ExternalOptions:
    agent_args: Sequence[str] = option(
        (),
        "An argument for the agent CLI, as are those after --.",
        flags=("--agent-arg",),
        project=False,
        metavar="ARG",
    )
