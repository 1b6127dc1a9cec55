"""Flags: those that commands share, and those that follow from the declarations of options."""

import inspect
import shlex
from collections.abc import Callable, Sequence
from dataclasses import Field
from functools import wraps
from typing import Annotated, Any, Literal, get_args, get_origin

import typer

from ralph.config.option import Option, flags_of, options_of

Name = Annotated[
    str | None, typer.Argument(help="A sandbox, or a unique prefix. Optional inside one.", metavar="[NAME]")
]
Branch = Annotated[str | None, typer.Option("--branch", help="The sandbox's branch; it also names one.", metavar="B")]
Base = Annotated[str | None, typer.Option("--base", help="What it starts from and is compared with.", metavar="REV")]
Context = Annotated[str | None, typer.Option("--context", help="The request.", metavar="TEXT")]
ContextFile = Annotated[str | None, typer.Option("--context-file", help="A file with the request.", metavar="FILE")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON value and nothing else.")]

Function = Callable[..., Any]


def with_options(*groups: type, without: Sequence[str] = ()) -> Callable[[Function], Function]:
    """Adds the groups' flags to a command, which gets those that were given as its argument `settings`."""
    declared = {f.name: (f, o) for group in groups for f, o in options_of(group) if flags_of(f.name, o)}
    declared = {name: pair for name, pair in declared.items() if name not in without}

    def decorate(command: Function) -> Function:
        @wraps(command)
        def call(**arguments: Any) -> Any:
            from ralph.config.settings import Settings

            given = {name: value for name in declared if (value := arguments.pop(name)) not in (None, [])}
            return command(settings=Settings(**given), **arguments)

        own = [p for p in inspect.signature(command).parameters.values() if p.name != "settings"]
        parameters = [*own, *(_parameter(*pair) for pair in declared.values())]
        call.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        call.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return call

    return decorate


def _parameter(field: Field[Any], option: Option) -> inspect.Parameter:
    """Values stay text here, so that a flag, a variable and a file's key are all validated in one place."""
    kind: Any = bool if field.type is bool else list[str] if get_origin(field.type) is Sequence else str
    default = "" if field.default in (None, (), False) else f" [default: {field.default}]"
    flag = typer.Option(*flags_of(field.name, option), help=option.help + default, metavar=metavar(field, option))
    annotation = Annotated[kind | None, flag]
    return inspect.Parameter(field.name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


def metavar(field: Field[Any], option: Option) -> str | None:
    kinds = (field.type, *get_args(field.type))
    choices = [choice for kind in kinds if get_origin(kind) is Literal for choice in get_args(kind)]
    if option.metavar or choices:
        return option.metavar or "|".join(choices)
    return None if bool in kinds else "N" if int in kinds or float in kinds else "TEXT"


def repeatable(context: typer.Context, *once: str) -> str:
    """This command line, without the flags in `once` and their values."""
    words, kept = iter(context.obj.arguments), []
    for word in words:
        if word in once:
            next(words, None)
        elif word.partition("=")[0] not in once:
            kept.append(word)
    return f"{context.obj.program} {shlex.join(kept)}".strip()
