"""`composer compose` and `composer resume`."""

from typing import Annotated

import typer

import ralph
from ralph.cli.annotations import Annotations
from ralph.cli.detach import Detach, detach, is_detached
from ralph.cli.flags import Base, Branch, Context, ContextFile, Json, with_options
from ralph.cli.request import IssueFlag, request_and_issue
from ralph.config.options import LOOP_GROUPS
from ralph.config.options.compose import ComposeOptions

Role = Annotated[str | None, typer.Option("--role", help="A role; `sandbox roles` lists them.", metavar="ROLE")]
SessionId = Annotated[
    str | None, typer.Argument(help="Its sandbox, or a unique prefix. Optional if there is one.", metavar="[ID]")
]


@with_options(ComposeOptions, *LOOP_GROUPS, without=("review",))
def compose(
    invocation: typer.Context,
    settings: "ralph.Settings",
    kind: Annotated[str, typer.Argument(help="A composition; `composer list` shows them.", metavar="TYPE")],
    context: Context = None,
    context_file: ContextFile = None,
    issue: IssueFlag = None,
    ado: Annotated[str | None, typer.Option("--ado", hidden=True)] = None,
    name: Annotated[
        str | None, typer.Option("--name", help="The sandbox. [default: from the request]", metavar="NAME")
    ] = None,
    role: Role = None,
    base: Base = None,
    branch: Branch = None,
    skip_sandbox: Annotated[bool, typer.Option("--skip-sandbox", help="Work in this checkout.")] = False,
    background: Annotated[
        bool | None, typer.Option("--detach/--no-detach", help="Run in the background. [default: as TYPE says]")
    ] = None,
    annotations: Annotations = None,
    json: Json = False,
) -> int:
    """Between steps it asks what to do, unless it is headless. Run it again to carry on after any ending."""
    from ralph.compose.definition import load_composition
    from ralph.compose.sessions import name_for

    if ado:
        raise ralph.UsageError("Ralph does not read Azure DevOps. Save the work item, and pass it with --context-file.")
    if skip_sandbox and (name or branch):
        raise ralph.UsageError("--skip-sandbox works on the branch that you are on. Drop --name and --branch.")
    composition = load_composition(kind, ralph.Repository.find().main)
    request, url = request_and_issue(context, context_file, issue)
    name = "." if skip_sandbox else name if name or branch or not request else name_for(request, url)
    if (composition.detach if background is None else background) and not is_detached():
        return detach(
            invocation, name or (branch and f"--branch {branch}"), request=None if url else request, json=json
        )
    from ralph.cli.composer.running import run_composer
    from ralph.compose.api import Composer

    composer = Composer(composition, name, request, settings, base=base, branch=branch, role=role, issue=url)
    return run_composer(composer, json=json, annotations=annotations)


@with_options(ComposeOptions, *LOOP_GROUPS, without=("review",))
def resume(
    invocation: typer.Context,
    settings: "ralph.Settings",
    name: SessionId = None,
    background: Detach = False,
    annotations: Annotations = None,
    json: Json = False,
) -> int:
    """It keeps the flags that it was started with, --pr among them. Those given here take their place."""
    from ralph.cli.composer.running import run_composer
    from ralph.compose.api import Composer

    composer = Composer.resuming(name, settings)
    if background and not is_detached():
        return detach(invocation, composer.name, json=json)
    return run_composer(composer, json=json, annotations=annotations)
