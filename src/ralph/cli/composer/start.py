"""`sandbox start`."""

from typing import Annotated

import typer

import ralph
from ralph.cli.composer.compose import Role
from ralph.cli.detach import Detach, detach, is_detached
from ralph.cli.flags import Base, Branch, Context, ContextFile, Json, repeatable, with_options
from ralph.cli.request import IssueFlag, request_and_issue
from ralph.config.options import LOOP_GROUPS


@with_options(*LOOP_GROUPS, without=("review",))
def start(
    invocation: typer.Context,
    settings: "ralph.Settings",
    name: Annotated[
        str | None,
        typer.Argument(help="A sandbox, created if need be. [default: from the request]", metavar="[NAME]"),
    ] = None,
    role: Role = None,
    idea: Annotated[
        str | None, typer.Option("--idea", help="Have the model write a role from this.", metavar="TEXT")
    ] = None,
    loop: Annotated[bool, typer.Option("--ralph", help="Run the loop, after the role if there is one.")] = False,
    context: Context = None,
    context_file: ContextFile = None,
    issue: IssueFlag = None,
    base: Base = None,
    branch: Branch = None,
    background: Detach = False,
    json: Json = False,
) -> int:
    """Here --headless also detaches. For a new sandbox without a request, the idea is the request too."""
    from ralph.compose.definition import Composition, Step
    from ralph.compose.sessions import name_for

    if (role and idea) or not (role or (idea or "").strip() or loop):
        raise ralph.UsageError('Say what to start: either --role ROLE or --idea "…", or --ralph, or one and --ralph.')
    request, url = request_and_issue(context, context_file, issue)
    if idea and request is None and not _exists(name, branch):
        request = idea
    name = name if name or branch or not request else name_for(request, url)
    if (background or settings.headless) and not is_detached():
        return detach(
            invocation, name or (branch and f"--branch {branch}"), request=None if url else request, json=json
        )
    from ralph.cli.composer.running import run_composer
    from ralph.cli.running import run_loop
    from ralph.compose.api import Composer

    if not role and not idea:
        return run_loop(ralph.Loop(name, request, settings, base=base, branch=branch), json=json).exit_code
    steps = (Step("role", "specialist" if idea else "", idea=idea), *([Step("ralph")] if loop else []))
    again = repeatable(invocation, "--context", "--context-file", "--issue", "--note")
    again += f" {name}" if name and name not in invocation.obj.arguments else ""
    composer = Composer(
        Composition("start", steps), name, request, settings, ".", base, branch, role, again=again, repeat=True
    )
    return run_composer(composer, json=json)


def _exists(name: str | None, branch: str | None) -> bool:
    from ralph.workspace.sandbox import lookup

    return bool(lookup(ralph.Repository.find(), None if name == "." else name, branch))
