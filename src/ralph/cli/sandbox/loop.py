"""`sandbox ralph`: the main job."""

import shlex
from typing import Annotated

import typer

import ralph
from ralph.cli.annotations import Annotations, annotate
from ralph.cli.detach import Detach, detach, is_detached
from ralph.cli.flags import Base, Branch, Context, ContextFile, Json, repeatable, with_options
from ralph.cli.request import IssueFlag, request_and_issue, request_from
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
    issue: IssueFlag = None,
    base: Base = None,
    branch: Branch = None,
    background: Detach = False,
    annotations: Annotations = None,
    json: Json = False,
) -> int:
    """Run it again to carry on after any ending."""
    if background and not is_detached():
        which = name or (branch and f"--branch {branch}")
        return detach(invocation, which, request=request_from(context, context_file), json=json)
    from ralph.cli.running import run_loop

    again = repeatable(invocation, "--context", "--context-file", "--issue", "--note")
    # In a sandbox the review has been had, and what is next is the developer.
    again = again if name == "." else shlex.join(word for word in shlex.split(again) if word != "--review")
    request, _ = request_and_issue(context, context_file, issue)
    result = run_loop(ralph.Loop(name, request, settings, base=base, branch=branch, again=again), json=json)
    annotate(result.findings, annotations, json=json)
    return result.exit_code
