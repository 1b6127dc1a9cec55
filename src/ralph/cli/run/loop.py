"""`ralph run` and `ralph goal`."""

from typing import Annotated

import typer

import ralph
from ralph.cli.detach import Detach, detach, is_detached
from ralph.cli.flags import Json, repeatable, with_options
from ralph.config.options import LOOP_GROUPS
from ralph.config.options.work import GoalOptions, RunOptions, SourceOptions, StandingOptions
from ralph.errors import UsageError
from ralph.text import one_line

_FOR_SANDBOXES = ("review", "setup", "copy")
Monitor = Annotated[bool, typer.Option("--monitor", "-m", help="Show a live dashboard beside the loop, in tmux.")]
Sandbox = Annotated[str | None, typer.Option("--sandbox", help="Another spelling of --isolation.", metavar="KIND")]


@with_options(SourceOptions, RunOptions, StandingOptions, *LOOP_GROUPS, without=_FOR_SANDBOXES)
def run(
    invocation: typer.Context,
    settings: "ralph.Settings",
    word: Annotated[
        str | None, typer.Argument(help="The same as -n. With --rollback, a backup.", metavar="[N]")
    ] = None,
    once: Annotated[bool, typer.Option("--once", help="One iteration.")] = False,
    status: Annotated[bool, typer.Option("--status", "-s", help="Print the loop's status as JSON, and exit.")] = False,
    circuit_status: Annotated[
        bool, typer.Option("--circuit-status", help="Print the breaker's state, and exit.")
    ] = False,
    reset_circuit: Annotated[bool, typer.Option("--reset-circuit", help="Close the breaker, and exit.")] = False,
    reset_session: Annotated[bool, typer.Option("--reset-session", help="Forget the conversation, and exit.")] = False,
    rollback: Annotated[bool, typer.Option("--rollback", help="List the backups, or check out the one named.")] = False,
    monitor: Monitor = False,
    background: Detach = False,
    sandbox: Sandbox = None,
    json: Json = False,
) -> int:
    """The work is found by its files: .ralph/plan.md, .agent/tasks.json, prd.json or .ralph/PROMPT.md."""
    from ralph.cli.run import upkeep

    settings = _with_sandbox(settings, sandbox)
    asked = {
        upkeep.reset_circuit: reset_circuit,
        upkeep.reset_session: reset_session,
        upkeep.circuit_status: circuit_status,
        upkeep.status: status,
    }
    if rollback:
        upkeep.rollback(word, settings, json)
    for action in filter(asked.get, asked):
        action(json)
    if rollback or any(asked.values()):
        return 0
    if background and not is_detached():
        return detach(invocation, None, json=json)

    from ralph.cli.run.starting import start_list

    again = repeatable(invocation, "--note")
    return start_list(_with_cap(settings, word, once), again, json=json, monitor=invocation.obj if monitor else None)


@with_options(GoalOptions, RunOptions, *LOOP_GROUPS, without=_FOR_SANDBOXES)
def goal(
    invocation: typer.Context,
    settings: "ralph.Settings",
    words: Annotated[list[str], typer.Argument(help="What must be true in the end.", metavar="CONDITION")],
    monitor: Monitor = False,
    background: Detach = False,
    sandbox: Sandbox = None,
    json: Json = False,
) -> int:
    """After each pass a second model judges the condition, from the files and from commands that it runs."""
    if background and not is_detached():
        return detach(invocation, None, json=json)

    from ralph.cli.run.starting import start_goal

    settings, again = _with_sandbox(settings, sandbox), repeatable(invocation, "--note")
    return start_goal(" ".join(words), settings, again, json=json, monitor=invocation.obj if monitor else None)


def _with_sandbox(settings: "ralph.Settings", sandbox: str | None) -> "ralph.Settings":
    if sandbox and settings.given.get("isolation", sandbox) != sandbox:
        raise UsageError("--sandbox is another spelling of --isolation. Give only one.")
    return settings.with_(isolation=sandbox) if sandbox else settings


def _with_cap(settings: "ralph.Settings", word: str | None, once: bool) -> "ralph.Settings":
    if word is not None and not word.isdecimal():
        raise UsageError(
            f"{one_line(word, 60)} is not a number of iterations. Name a file with --plan, --tasks or --prompt."
        )
    caps = {word, "1" if once else None, settings.given.get("max_iterations")} - {None}
    if len(caps) > 1:
        raise UsageError("The number of iterations is given twice. Keep one of N, -n and --once.")
    return settings.with_(max_iterations=caps.pop()) if caps else settings
