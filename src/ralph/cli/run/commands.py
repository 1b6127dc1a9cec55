"""The table of these commands. Every command line imports it, so it imports nothing heavy."""

from collections.abc import Sequence

from ralph.cli.dispatch import Entry, Group

COMMANDS: dict[str, Entry | Group] = {}


def route(arguments: Sequence[str]) -> str | None:
    """The command that a bare `ralph …` means."""
    from ralph.cli.main import RALPH
    from ralph.cli.run.routing import choose

    name = choose(arguments, RALPH.entries)
    return name if name in RALPH.entries else None
