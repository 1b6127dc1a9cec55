"""`sandbox ralph`: the main job."""

from typing import Annotated

import typer

import ralph
from ralph.cli.flags import Base, Branch, Context, ContextFile, Json, repeatable, request_from, with_options
from ralph.config.options import LOOP_GROUPS


@with_options(*LOOP_GROUPS)
def run(
    invocation: typer.Context,
    settings: "ralph.Settings",
    name: Annotated[
        str | None,
        typer.Argument(
            help="A sandbox, created if need be. Optional inside one; . is this checkout.", metavar="[NAME]"
        ),
    ] = None,
    context: Context = None,
    context_file: ContextFile = None,
    base: Base = None,
    branch: Branch = None,
    json: Json = False,
) -> int:
    """Run it again to carry on after any ending."""
    from ralph.cli.running import run_loop

    again = repeatable(invocation, "--context", "--context-file", "--note")
    request = request_from(context, context_file)
    return run_loop(ralph.Loop(name, request, settings, base=base, branch=branch, again=again), json=json).exit_code
