"""`sandbox clean`."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

import ralph
from ralph.cli.flags import Branch, Json, Name
from ralph.cli.output import has_terminal, print_json, say, warn

KeepBranch = Annotated[bool, typer.Option("--keep-branch", help="Keep the branch and its commits.")]
Force = Annotated[bool, typer.Option("--force", help="Discard uncommitted and unmerged work.")]


def clean(
    name: Name = None,
    branch: Branch = None,
    every: Annotated[bool, typer.Option("--all", help="Every sandbox.")] = False,
    stopped: Annotated[bool, typer.Option("--stopped", help="Those that are not running.")] = False,
    missing: Annotated[bool, typer.Option("--missing", help="Those whose folder is gone.")] = False,
    orphans: Annotated[bool, typer.Option("--orphans", help="Worktrees and branches that have no record.")] = False,
    keep_branch: KeepBranch = False,
    force: Force = False,
    json: Json = False,
) -> int:
    """One with uncommitted or unmerged work is kept unless you pass --force. Without arguments, it asks which."""
    repository = ralph.Repository.find()
    known = ralph.list_sandboxes(repository)
    states = {overview.name: overview.state for overview in ralph.overviews(known)}
    if (name or branch) and (every or stopped or missing or orphans):
        raise ralph.UsageError("Name one sandbox, or choose several with flags, but not both.")
    if name or branch:
        chosen = [ralph.find_sandbox(repository, name, branch)]
    elif every or stopped or missing or orphans:
        chosen = [s for s in known if every or (stopped and states[s.name] != "running") or (missing and not s.exists)]
        chosen += ralph.orphans(repository) if orphans else []
    else:
        picked = pick(states, "Name a sandbox, or pass --all, --stopped, --missing or --orphans.") if known else []
        chosen = [sandbox for sandbox in known if sandbox.name in picked]
    remove = partial(ralph.remove_sandbox, keep_branch=keep_branch, force=force)
    return remove_each([(sandbox.name, partial(remove, sandbox)) for sandbox in chosen], json=json)


def remove_each(removals: Iterable[tuple[str, Callable[[], Path | None]]], *, json: bool) -> int:
    """One that is refused does not stop the rest."""
    removed, kept, aside = [], {}, {}
    for name, remove in removals:
        try:
            if folder := remove():
                aside[name] = folder
            removed.append(name)
        except ralph.RalphError as error:
            kept[name] = str(error)
            warn(str(error))
    if json:
        print_json({"removed": removed, "kept": kept, "set_aside": aside})
    elif removed or not kept:
        say(f"Removed {', '.join(removed)}." if removed else "There is nothing to remove.")
        for name, folder in aside.items():
            say(f"The files of {name} that git does not track are in {folder}.")
    return ralph.Outcome.USAGE if kept else 0


def pick(states: dict[str, str], otherwise: str) -> list[str]:
    if not has_terminal():
        raise ralph.UsageError(otherwise)
    import questionary

    choices = [questionary.Choice(f"{name} ({state})", name) for name, state in states.items()]
    return list(questionary.checkbox("Remove which sandboxes?", choices).unsafe_ask())
