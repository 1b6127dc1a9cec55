"""The one declaration from which an option's flag, variable, key and reference entry follow."""

from collections.abc import Iterator
from dataclasses import Field, dataclass, field, fields
from typing import Any, TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Option:
    """Option `max_turns` is the flag `--max-turns`, the variable `RALPH_MAX_TURNS` and the key `max_turns`."""

    help: str
    flags: tuple[str, ...] | None = None
    """Instead of the derived flag. Empty for none."""
    env: tuple[str, ...] = ()
    """Further names, in the environment and in shell-style settings files."""
    keys: tuple[str, ...] = ()
    """Further TOML keys, dotted."""
    project: bool | tuple[object, ...] = True
    """Whether a project's file may set it, or the only values it may choose."""
    stored: bool = True
    """False for what belongs to one command, and so has only a flag."""
    minimum: float | None = None
    metavar: str | None = None


def option(default: T, help: str, **details: Any) -> T:
    return field(default=default, metadata={"option": Option(help, **details)})


def options_of(group: type) -> Iterator[tuple[Field[Any], Option]]:
    for declared in fields(group):
        yield declared, declared.metadata["option"]


def flags_of(name: str, declared: Option) -> tuple[str, ...]:
    return ("--" + name.replace("_", "-"),) if declared.flags is None else declared.flags


def variables_of(name: str, declared: Option) -> tuple[str, ...]:
    return (f"RALPH_{name.upper()}", *declared.env) if declared.stored else ()
