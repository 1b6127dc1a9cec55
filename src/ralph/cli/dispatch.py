"""From a command line to a function, importing only that function's module, and from any error to an exit status."""

import gc
import json
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any, NoReturn

import typer
from typer._click.exceptions import ClickException

from ralph.cli import collector
from ralph.errors import RalphError
from ralph.outcome import Outcome


@dataclass(frozen=True)
class Entry:
    target: str
    """`module:function`, under `ralph.cli`. The function may return an exit status."""
    help: str
    passes_on: bool = False
    """Arguments after `--` go to the agent."""

    def load(self) -> Callable[..., Any]:
        module, _, function = self.target.partition(":")
        return getattr(import_module(f"ralph.cli.{module}"), function)  # type: ignore[no-any-return]


@dataclass(frozen=True)
class Group:
    help: str
    entries: Mapping[str, "Entry | Group"]
    route: Callable[[Sequence[str]], str | None] = lambda arguments: None
    """Names the entry for a command line that names none."""


def application(node: Entry | Group) -> typer.Typer:
    settings = {"help_option_names": ["-h", "--help"], "max_content_width": 120}
    app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
    if isinstance(node, Entry):
        function = node.load()
        app.command(help=f"{node.help}\n\n{function.__doc__ or ''}", context_settings=settings)(function)
        return app
    # Only for its help, and to suggest a command for a mistyped one.
    app.callback(help=node.help, context_settings=settings)(lambda: None)
    for name, entry in node.entries.items():
        app.command(name, short_help=entry.help)(lambda: None)
    return app


def dispatch(program: str, node: Entry | Group, arguments: Sequence[str]) -> int:
    arguments = [_respelt(word) for word in arguments]
    try:
        program, node, arguments = _descend(program, node, arguments)
    except RalphError as error:
        return Invocation(program, tuple(arguments)).fail(error.outcome, str(error))
    if isinstance(node, Group) and arguments == ["--version"]:
        from importlib.metadata import version

        print(f"ralph {version('ralph-pipeline')}")
        return 0
    invocation = Invocation(program, tuple(arguments))
    try:
        command = typer.main.get_command(application(node))
        words = arguments or ([] if isinstance(node, Entry) else ["--help"])
        status = command.main(words, program, standalone_mode=False, obj=invocation)
    except ClickException as error:
        return invocation.fail(Outcome.USAGE, f"{error.format_message().rstrip('.')}. See `{program} --help`.")
    except RalphError as error:
        return invocation.fail(error.outcome, str(error))
    except (KeyboardInterrupt, typer.Abort):
        return invocation.fail(Outcome.INTERRUPTED, "Interrupted. Run the same command to carry on.")
    except Exception as error:
        return _unexpected(invocation, error)
    return int(status or 0)


def _descend(program: str, node: Entry | Group, arguments: list[str]) -> tuple[str, Entry | Group, list[str]]:
    while isinstance(node, Group):
        if arguments and arguments[0] in node.entries:
            program, node, arguments = f"{program} {arguments[0]}", node.entries[arguments[0]], arguments[1:]
        elif arguments in (["--help"], ["-h"], ["--version"]) or not (name := node.route(arguments)):
            return program, node, arguments
        else:
            program, node = f"{program} {name}", node.entries[name]
    if node.passes_on and "--" in arguments:
        at = arguments.index("--")
        arguments = [*arguments[:at], *(f"--agent-arg={word}" for word in arguments[at + 1 :])]
    return program, node, arguments


def _respelt(word: str) -> str:
    """People write these switches with a value, which a switch cannot take."""
    if word.startswith("--resume="):
        return word.replace("--resume", "--session", 1)
    return {"--no-agents=false": "--agents", "--no-agents=true": "--no-agents"}.get(word.lower(), word)


@dataclass(frozen=True)
class Invocation:
    program: str
    arguments: tuple[str, ...]

    def fail(self, outcome: Outcome, message: str) -> int:
        from ralph.secrets import Secrets
        from ralph.text import printable

        message = printable(Secrets().redact(message))
        print(f"{self.program.split()[0]}: {message}", file=sys.stderr)
        if "--json" in self.arguments:
            print(json.dumps({"outcome": outcome.label, "exit_code": outcome, "clean": False, "reason": message}))
        return outcome


def _unexpected(invocation: Invocation, error: Exception) -> int:
    import traceback

    from ralph.storage import is_disk_full

    if is_disk_full(error):
        return invocation.fail(Outcome.GUARD, "The disk is full. Free some space and run the same command.")
    if isinstance(error, PermissionError | NotADirectoryError | FileExistsError) and error.filename:
        return invocation.fail(Outcome.USAGE, f"Cannot use {error.filename}: {error.strerror}.")
    return invocation.fail(Outcome.BUG, f"This is a bug in Ralph. Your work is kept.\n{traceback.format_exc()}")


def main(program: str, node: Entry | Group, arguments: Sequence[str] | None = None) -> NoReturn:
    collector.starting()
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    status = dispatch(program, node, sys.argv[1:] if arguments is None else arguments)
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    # Python would otherwise go through all that was imported once more as it exits.
    gc.freeze()
    sys.exit(status)
