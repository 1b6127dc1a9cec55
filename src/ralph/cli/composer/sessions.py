"""`composer list`, `sessions` and `clean`. They import no model library."""

import time
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

import ralph
from ralph.cli.composer.compose import SessionId
from ralph.cli.flags import Json
from ralph.cli.output import print_json, print_table, say
from ralph.cli.sandbox.clean import Force, KeepBranch, pick, remove_each
from ralph.compose.definition import FOLDER, composition_files, read_composition
from ralph.compose.sessions import find_session, list_sessions, remove_session
from ralph.text import duration, one_line


def list_(json: Json = False) -> int:
    """A project adds its own, or replaces one, in .ralph/compositions/."""
    project = ralph.Repository.main_or_none()
    found = [_described(name, file, project) for name, file in composition_files(project).items()]
    if json:
        print_json(found)
    else:
        rows = [(c["name"], " → ".join(c["steps"]), c["error"] or one_line(c["description"], 80)) for c in found]
        print_table([("TYPE", "STEPS", "DESCRIPTION"), *rows])
    return ralph.Outcome.USAGE if any(composition["error"] for composition in found) else 0


def _described(name: str, file: Path, project: Path | None) -> dict[str, Any]:
    source = "project" if project and file.parent == project / FOLDER else "built in"
    try:
        composition = read_composition(file)
    except ralph.UsageError as error:
        return {"name": name, "source": source, "description": "", "steps": [], "error": str(error)}
    steps = [step.name or step.role or step.type for step in composition.steps]
    return {"name": name, "source": source, "description": composition.description, "steps": steps, "error": None}


def sessions(json: Json = False) -> None:
    """The latest comes first."""
    found = list_sessions(ralph.Repository.find())
    if json:
        return print_json(found)
    if not found:
        return say('There are none. Start one: composer compose full --context "…"')
    rows = [
        (s.name, s.composition, s.state, s.step, f"{duration(time.time() - s.updated)} ago", s.pull_request or s.title)
        for s in found
    ]
    print_table([("ID", "TYPE", "STATE", "AT", "UPDATED", "REQUEST"), *rows])


def clean(
    name: SessionId = None,
    every: Annotated[bool, typer.Option("--all", help="Every composition.")] = False,
    complete: Annotated[bool, typer.Option("--complete", help="Those that have finished.")] = False,
    keep_branch: KeepBranch = False,
    force: Force = False,
    json: Json = False,
) -> int:
    """One with uncommitted or unmerged work is kept unless you pass --force. Without arguments, it asks which."""
    repository = ralph.Repository.find()
    states = {session.name: session.state for session in list_sessions(repository)}
    if name and (every or complete):
        raise ralph.UsageError("Name one composition, or choose several with a flag, but not both.")
    if name:
        chosen = [find_session(repository, name).name]
    elif every or complete:
        chosen = [name for name, state in states.items() if every or state == "complete"]
    else:
        chosen = pick(states, "Name a composition, or pass --all or --complete.") if states else []
    remove = partial(remove_session, repository, keep_branch=keep_branch, force=force)
    return remove_each([(name, partial(remove, name)) for name in chosen], json=json)
