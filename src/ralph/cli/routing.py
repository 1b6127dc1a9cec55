"""What a command line that names no command means: `run`, or `chat` with or without a task."""

import difflib
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import typer

from ralph.cli.dispatch import Entry, Group, application
from ralph.errors import UsageError
from ralph.work.places import has_work
from ralph.workspace.programs import project_root

Flags = Mapping[str, bool]
"""Each flag of a command, and whether it takes a value."""


def choose(arguments: Sequence[str], commands: Mapping[str, Entry | Group]) -> str:
    words = arguments[: arguments.index("--")] if "--" in arguments else arguments
    given = {word.partition("=")[0] for word in words if word.startswith("-")}
    run, chat = (_flags(commands[name]) if given else {} for name in ("run", "chat"))
    if given & (chat.keys() - run.keys()):
        # `--resume` takes an id or nothing, so a lone word after it need not be a task.
        _refuse_typo(_positional(words, {**chat, "--resume": True}), commands)
        return "chat"
    free = _positional(words, run)
    if given & (run.keys() - chat.keys()) or (len(free) == 1 and free[0].isdecimal()):
        return "run"
    if not free and has_work(project_root(Path.cwd())):
        return "run"
    _refuse_typo(_positional(words, chat), commands)
    return "chat"


def _flags(entry: Entry | Group) -> Flags:
    parameters = typer.main.get_command(application(entry)).params
    return {
        flag: not getattr(parameter, "is_flag", False)
        for parameter in parameters
        for flag in (*parameter.opts, *parameter.secondary_opts)
        if flag.startswith("-")
    }


def _positional(words: Sequence[str], flags: Flags) -> list[str]:
    rest, found = iter(words), []
    for word in rest:
        if flags.get(word):
            next(rest, None)
        elif not word.startswith("-"):
            found.append(word)
    return found


def _refuse_typo(words: Sequence[str], commands: Mapping[str, Entry | Group]) -> None:
    """A task is a sentence. A lone word, or one that is nearly a command, is not worth a model's guess."""
    if not words or not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]*", words[0]):
        return
    close = difflib.get_close_matches(words[0].lower(), commands, 1, 0.6 if len(words) == 1 else 0.7)
    if close or len(words) <= 2:
        hint = f"Did you mean `ralph {close[0]}`?" if close else "`ralph --help` lists them."
        hint = f"Put {close[0]} before its flags." if close == [words[0]] else hint
        raise UsageError(f'There is no command {words[0]}. {hint} To give it as a task: ralph chat "{words[0]} …"')
