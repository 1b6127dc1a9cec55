"""Settings from flags, the environment, the project and the user's file, in that order."""

import difflib
import json
import os
import tomllib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, get_origin

from pydantic import ConfigDict, TypeAdapter, ValidationError

from ralph.config.assignments import read_assignments
from ralph.config.option import flags_of, options_of, variables_of
from ralph.config.project import ProjectFiles
from ralph.config.settings import Settings
from ralph.errors import UsageError
from ralph.storage import home
from ralph.text import one_line, read_text

FIELDS = {field.name: field for field, _ in options_of(Settings)}
OPTIONS = {field.name: option for field, option in options_of(Settings)}
KEYS = {key: name for name, option in OPTIONS.items() if option.stored for key in (name, *option.keys)}
VARIABLES = {variable: name for name, option in OPTIONS.items() for variable in variables_of(name, option)}


@dataclass(frozen=True)
class Value:
    name: str
    value: object
    origin: str
    from_project: bool = False


@dataclass(frozen=True)
class Resolved:
    settings: Settings
    values: Mapping[str, Value]
    """The options that a source set."""
    warnings: tuple[str, ...]

    def from_project(self, name: str) -> bool:
        return name in self.values and self.values[name].from_project


def resolve(given: Settings, project: ProjectFiles, defaults: Mapping[str, object] | None = None) -> Resolved:
    """`defaults` replace the declared ones, for a kind of work that has its own."""
    chosen: dict[str, Value] = {}
    warnings: list[str] = []
    for raw in (*_user(), *_project(project, warnings.append), *_environment(), *_flags(given)):
        value = Value(raw.name, _validate(raw), raw.origin, raw.from_project)
        if raw.from_project and not _project_may_set(value):
            origin = raw.origin.rstrip(",")
            warnings.append(f"Ignored {origin}: only a flag, a variable or {home() / 'config.toml'} can set that.")
        else:
            chosen[raw.name] = _only_tighter(value, chosen.get(raw.name))
    values: dict[str, Any] = {**(defaults or {}), **{name: value.value for name, value in chosen.items()}}
    return Resolved(Settings(**values), chosen, tuple(warnings))


def _project_may_set(value: Value) -> bool:
    allowed = OPTIONS[value.name].project
    return allowed if isinstance(allowed, bool) else value.value in allowed


def _only_tighter(value: Value, earlier: Value | None) -> Value:
    """A project adds to the blocked commands, and cannot raise the user's budgets."""
    before: Any = earlier.value if earlier else FIELDS[value.name].default
    if value.from_project and value.name == "blocked_commands":
        return Value(value.name, before + value.value, value.origin, True)
    if (
        value.from_project
        and value.name in ("budget", "pass_budget", "goal_budget")
        and earlier
        and before < value.value
    ):
        return earlier
    return value


def _flags(given: Settings) -> Iterator[Value]:
    for name, value in given.given.items():
        yield Value(name, value, (*flags_of(name, OPTIONS[name]), name)[0].split("/")[0])


def _environment() -> Iterator[Value]:
    for name, option in OPTIONS.items():
        for variable in reversed(variables_of(name, option)):
            if text := os.environ.get(variable):
                yield Value(name, text, f"${variable}")


def _user() -> Iterator[Value]:
    path = home() / "config.toml"
    if path.exists():
        yield from _toml(read_text(path), str(path), from_project=False)


def _project(project: ProjectFiles, warn: Callable[[str], object]) -> Iterator[Value]:
    for file in (".ralph/config", ".ralphrc"):
        found, skipped = read_assignments(project.texts.get(file, ""), file, VARIABLES)
        if skipped:
            warn(f"Ignored in {file}, which is read as data: {one_line(', '.join(skipped), 400)}.")
        yield from (Value(VARIABLES[a.key], a.value, f"{a.key} in {file}, line {a.line},", True) for a in found)
    yield from _toml(project.texts.get(".ralph.toml", ""), ".ralph.toml", from_project=True)


def _toml(text: str, file: str, *, from_project: bool) -> Iterator[Value]:
    try:
        table = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{file} is not valid TOML: {error}.") from error
    for key, value in _flatten(table):
        if key not in KEYS:
            close = difflib.get_close_matches(key.lower(), KEYS, 1)
            hint = f"Did you mean {close[0]}?" if close else "`ralph doctor --all` lists the settings."
            raise UsageError(f"{file} has the unknown setting {one_line(key)}. {hint}")
        yield Value(KEYS[key], value, f"{key} in {file}", from_project)


def _flatten(table: Mapping[str, object], prefix: str = "") -> Iterator[tuple[str, object]]:
    for name, value in table.items():
        key = prefix + name.replace("-", "_")
        if isinstance(value, dict) and key not in KEYS:
            yield from _flatten(value, key + ".")
        else:
            yield key, value


@cache
def _adapter(name: str) -> TypeAdapter[Any]:
    declared: Any = FIELDS[name].type
    return TypeAdapter(declared, config=ConfigDict(allow_inf_nan=False))


def _validate(raw: Value) -> object:
    is_list = get_origin(FIELDS[raw.name].type) is Sequence
    try:
        value = _adapter(raw.name).validate_python(_as_list(raw.value) if is_list else raw.value)
    except ValidationError as error:
        first = error.errors()[0]
        field = "".join(f"{part}: " for part in first["loc"][2:])
        reason = first["msg"].removeprefix("Value error, ").split(", unable")[0]
        raise UsageError(f"{raw.origin} cannot be {one_line(repr(raw.value), 80)}: {field}{reason}.") from error
    minimum = OPTIONS[raw.name].minimum
    if minimum is not None and value is not None and value < minimum:
        raise UsageError(f"{raw.origin} cannot be {value:g}: it must be at least {minimum:g}.")
    return tuple(value) if is_list else value


def _as_list(value: object) -> object:
    """A list may be given as its only item, or as a JSON array in a variable."""
    if isinstance(value, str) and value.startswith(('["', "[{", "[]")):
        try:
            return json.loads(value)
        except ValueError:
            pass
    return [value] if isinstance(value, str | dict) else value
