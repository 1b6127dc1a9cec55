"""A composition as data, and the TOML that describes one."""

import difflib
import re
import tomllib
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ralph.config.shipped import shipped
from ralph.errors import UsageError
from ralph.text import one_line, read_text
from ralph.workspace import loop_files

FOLDER = ".ralph/compositions"
MAX_STEPS = 100

_PASS = ("agent", "model", "effort", "fallback", "timeout", "idle_timeout", "max_turns", "budget", "pass_budget")
# By type: a step's own fields, and the settings that it may give.
_FIELDS: dict[str, tuple[dict[str, type], tuple[str, ...]]] = {
    "role": ({"role": str, "document": str}, (*_PASS, "agents")),
    "ralph": ({"review_only": bool}, (*_PASS, "agents", "reviewers", "max_iterations", "fail_on", "checks")),
    "command": ({"command": str}, ("timeout",)),
    "distill": ({}, _PASS),
    "pull-request": ({}, ()),
}
_WANTED = {str: "text in quotes", bool: "true or false", list: "a list of [[steps]] tables"}
_SHAPES = {
    "name": (r"\w[\w .+-]{0,59}", "a short name"),
    "role": (r"\w[\w.+-]{0,59}", "the name of a prompt"),
    "document": (r"\w[\w+-]{0,59}\.md", "a file name such as notes.md"),
    "command": (r"(?s)[^\0]*", "a shell command"),
}


@dataclass(frozen=True)
class Step:
    type: str
    name: str = ""
    role: str | None = None
    """A role step without one takes the role that the command names."""
    document: str | None = None
    """The role only reads, and its answer becomes this file."""
    idea: str | None = None
    """A description from which the model writes the role."""
    command: str = ""
    review_only: bool = False
    """The checks and one review, with no developer."""
    settings: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Composition:
    name: str
    steps: tuple[Step, ...]
    description: str = ""
    detach: bool = False
    """`composer compose` runs it in the background."""
    file: Path | None = None

    def cast(self, role: str | None) -> "Composition":
        """With `role` in the steps that name none, and a distinct name for every step."""
        vacant = [step for step in self.steps if step.type == "role" and not step.role and not step.idea]
        if vacant and not role:
            raise UsageError(f"The composition {self.name} needs --role. `sandbox roles` lists them.")
        if role and not vacant:
            raise UsageError(f"The composition {self.name} has no step for --role. Drop it, or compose `role`.")
        steps, taken = [], Counter[str]()
        for step in (replace(step, role=role) if step in vacant else step for step in self.steps):
            name = wanted = step.name or step.role or step.type
            while taken[name]:
                taken[wanted] += 1
                name = f"{wanted}-{taken[wanted]}"
            taken[name] = 1
            steps.append(replace(step, name=name))
        return replace(self, steps=tuple(steps))


def composition_files(project: Path | None) -> dict[str, Path]:
    """By name. A project's file takes the place of a built-in one."""
    folders = [shipped("compositions"), *([project / FOLDER] if project else [])]
    return {file.stem: file for folder in folders for file in sorted(folder.glob("[!.]*.toml"))}


def load_composition(name: str, project: Path | None = None) -> Composition:
    files = composition_files(project)
    if name not in files:
        raise UsageError(f"There is no composition {one_line(name)}. {_hint(name, files)}")
    return read_composition(files[name])


def read_composition(file: Path) -> Composition:
    try:
        table = tomllib.loads(read_text(file))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise UsageError(f"{file} is not valid TOML: {one_line(str(error))}.") from error
    top, _ = _fields(table, {"description": str, "detach": bool, "steps": list}, (), str(file))
    if not 0 < len(listed := top.pop("steps", [])) <= MAX_STEPS:
        raise UsageError(f"{file} needs from 1 to {MAX_STEPS} steps. Begin each with [[steps]].")
    steps = tuple(_step(step, f"{file}, step {number},") for number, step in enumerate(listed, 1))
    if any(step.type == "pull-request" for step in steps[:-1]):
        raise UsageError(f'{file} has type = "pull-request" before its last step. Move that step to the end.')
    return Composition(file.stem, steps, file=file, **top)


def _step(table: object, where: str) -> Step:
    if not isinstance(table, dict) or not isinstance(table.get("type"), str):
        raise UsageError(f"{where} has no type. Give it one of {', '.join(_FIELDS)}.")
    if (kind := re.sub(r"[ _]", "-", table["type"])) not in _FIELDS:
        raise UsageError(f"{where} has the unknown type {one_line(kind)}. {_hint(kind, _FIELDS)}")
    own, settings = _fields(table, {"type": str, "name": str, **_FIELDS[kind][0]}, _FIELDS[kind][1], where)
    for name, (shape, wanted) in _SHAPES.items():
        if name in own and not re.fullmatch(shape, own[name]):
            raise UsageError(f"{where} has a wrong {name}: {one_line(repr(own[name]), 80)} is not {wanted}.")
    if own.get("document") in loop_files.NAMES:
        raise UsageError(f"{where} has a wrong document: {own['document']} is the loop's own. Choose another name.")
    if kind == "command" and not own.get("command", "").strip():
        raise UsageError(f'{where} has no command. Add command = "…".')
    return Step(**{**own, "type": kind}, settings=settings)


def _fields(
    table: Mapping[str, Any], own: Mapping[str, type], settings: tuple[str, ...], where: str
) -> tuple[dict[str, Any], dict[str, Any]]:
    values = {key.replace("-", "_"): value for key, value in table.items()}
    for key, value in values.items():
        if key not in own and key not in settings:
            raise UsageError(f"{where} has the unknown field {one_line(key)}. {_hint(key, [*own, *settings])}")
        if key in own and not isinstance(value, own[key]):
            raise UsageError(f"{where} has a wrong {key}: it must be {_WANTED[own[key]]}.")
    return {k: v for k, v in values.items() if k in own}, {k: v for k, v in values.items() if k in settings}


def _hint(word: str, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(word[:100].lower(), list(known), 1)
    return f"Did you mean {close[0]}?" if close else f"Use one of {', '.join(known)}."
