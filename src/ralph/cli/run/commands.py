"""The table of these commands. Every command line imports it, so it imports nothing heavy."""

from collections.abc import Sequence

from ralph.cli.dispatch import Entry, Group

COMMANDS: dict[str, Entry | Group] = {
    "run": Entry("run.loop:run", "Work through a plan, a task list or a standing prompt.", passes_on=True),
    "goal": Entry("run.loop:goal", "Work until a condition holds.", passes_on=True),
    "init": Entry("run.init:init", "Start a plan in this project."),
    "monitor": Entry("run.monitor:monitor", "Watch a run on a live dashboard."),
}


def route(arguments: Sequence[str]) -> str | None:
    """The command that a bare `ralph …` means."""
    from ralph.cli.main import RALPH
    from ralph.cli.run.routing import choose

    name = choose(arguments, RALPH.entries)
    return name if name in RALPH.entries else None
