"""The commands that make a sandbox, and move work between it and its base."""

import sys
from typing import Annotated

import typer

import ralph
from ralph.cli.flags import Base, Branch, Context, ContextFile, Json, Name, with_options
from ralph.cli.output import print_json, say, warn
from ralph.cli.request import request_from
from ralph.config.options.isolation import IsolationOptions
from ralph.config.options.loop import CheckOptions, SetupOptions
from ralph.text import count, printable


@with_options(SetupOptions, IsolationOptions)
def create(
    settings: "ralph.Settings",
    name: Annotated[str | None, typer.Argument(help="Its name. By default, that of --branch.", metavar="NAME")] = None,
    context: Context = None,
    context_file: ContextFile = None,
    base: Base = None,
    branch: Branch = None,
    json: Json = False,
) -> None:
    """It is the worktree ../<repo>-sandboxes/NAME, on the branch sandbox/NAME."""
    request = request_from(context, context_file)
    sandbox = ralph.create_sandbox(name, request, settings, base=base, branch=branch, tell=warn)
    if json:
        print_json({"name": sandbox.name, "path": sandbox.path, "branch": sandbox.branch, "base": sandbox.base})
    else:
        say(f"Created {sandbox.path} on {sandbox.branch}, from {sandbox.base}.")
        say(f"Next: sandbox ralph {sandbox.name}" + ("" if request else ' --context "…"'))


@with_options(IsolationOptions)
def diff(
    settings: "ralph.Settings",
    name: Name = None,
    branch: Branch = None,
    stat: Annotated[bool, typer.Option("--stat", help="Only the files and their counts.")] = False,
    json: Json = False,
) -> None:
    """Uncommitted and new files are part of it."""
    from ralph.workspace.diffs import changes

    sandbox = ralph.find_sandbox(ralph.Repository.find(), name, branch)
    base, tree = ralph.sandbox_change(sandbox, settings)
    if json:
        return print_json({"base": base, "tree": tree, "changes": changes(sandbox.git, base, tree)})
    form = ("--stat" if stat else "--patch", "--find-renames", "--no-ext-diff", "--no-textconv")
    with sandbox.git.stream("diff-tree", "-r", *form, base, tree) as output:
        for line in output:
            if not sys.stdout.isatty():
                sys.stdout.buffer.write(line)
            else:
                colour = None if stat else {b"+": "green", b"-": "red", b"@": "cyan"}.get(line[:1])
                typer.secho(printable(line.decode(errors="replace")), fg=colour, nl=False)


@with_options(IsolationOptions)
def sync(settings: "ralph.Settings", name: Name = None, branch: Branch = None, json: Json = False) -> None:
    """Uncommitted changes are committed first. A conflict is named, and changes nothing else."""
    sandbox = ralph.find_sandbox(ralph.Repository.find(), name, branch)
    commits = ralph.sync_sandbox(sandbox, settings)
    if json:
        print_json({"name": sandbox.name, "commits": commits})
    elif commits:
        say(f"Took in {count(commits, 'commit')} from {sandbox.base}.\nNext: sandbox ralph {sandbox.name}")
    else:
        say(f"{sandbox.name} has all of {sandbox.base} already.")


@with_options(CheckOptions, IsolationOptions)
def merge(settings: "ralph.Settings", name: Name = None, branch: Branch = None, json: Json = False) -> None:
    """It is refused unless the last run was clean on exactly these files, and the merged tree passes the checks."""
    sandbox = ralph.find_sandbox(ralph.Repository.find(), name, branch)
    commit = ralph.merge_sandbox(sandbox, settings)
    if json:
        print_json({"name": sandbox.name, "base": sandbox.base, "commit": commit})
    else:
        done = f"Merged {sandbox.name} into {sandbox.base}, now {commit[:8]}." if commit else "It is merged already."
        say(f"{done}\nNext: sandbox clean {sandbox.name}")
