"""`distill` and `retro`, in both programs."""

from pathlib import Path
from typing import Annotated

import typer

import ralph
from ralph.cli.flags import Base, Branch, Context, ContextFile, Json, Name, with_options
from ralph.cli.output import has_terminal, print_json, say
from ralph.cli.request import IssueFlag, request_and_issue
from ralph.config.options.agents import AgentOptions
from ralph.config.options.isolation import IsolationOptions
from ralph.text import count, printable

_WITH_AN_AGENT = with_options(AgentOptions, IsolationOptions, without=("reviewers", "agents"))


@_WITH_AN_AGENT
def distill(
    settings: "ralph.Settings",
    name: Name = None,
    branch: Branch = None,
    context: Context = None,
    context_file: ContextFile = None,
    issue: IssueFlag = None,
    from_impl: Annotated[bool, typer.Option("--from-impl", help="Write the request from the branch's diff.")] = False,
    base: Base = None,
    json: Json = False,
) -> None:
    """A request given here needs no sandbox. The result is only a file: pass it to --context-file to use it."""
    from ralph.compose.writing import distill

    request, _ = request_and_issue(context, context_file, issue)
    done = distill(name, request, settings, base=base, branch=branch, from_impl=from_impl)
    if json:
        return print_json(done)
    say(f"{done.request}\n\nWhat changed:\n{done.changes or 'The model did not say.'}\n\nWrote {done.path}")


@_WITH_AN_AGENT
def retro(
    settings: "ralph.Settings",
    name: Name = None,
    branch: Branch = None,
    append: Annotated[
        bool, typer.Option("--append", help="Add the lessons to the project's agent instructions without asking.")
    ] = False,
    json: Json = False,
) -> None:
    """The lessons go in retro-learnings.md, and for a yes in the project's AGENTS.md or CLAUDE.md too."""
    from ralph.compose.retro import add_lessons, instructions_file, retro

    done, file = retro(name, settings, branch=branch), instructions_file(ralph.Repository.find().main)
    if not json:
        say(f"{done.text}\n\nWrote {done.path}" if done.lessons else "The reviews hold no lesson.")
    wanted = done.lessons and (append or (not json and _agrees(file)))
    added = add_lessons(file, done.lessons) if wanted else []
    if json:
        print_json({**vars(done), "appended": added, "instructions": file})
    elif wanted:
        say(f"Added {count(len(added), 'lesson')} to {file}." if added else f"{file} has them already.")


def _agrees(file: Path) -> bool:
    if has_terminal():
        return typer.confirm(printable(f"Append them to {file}?"))
    say(f"To append them to {file}, pass --append.")
    return False
