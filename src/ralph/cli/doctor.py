"""`ralph doctor`: whether a run would work here, and with which settings."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

import ralph
from ralph.cli.flags import Json
from ralph.cli.output import print_json, print_table, say
from ralph.text import one_line

OLDEST_GIT = (2, 31)
KEYS = ("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "DEEPSEEK_API_KEY", "GEMINI_API_KEY")
PROGRAMS = ("claude", "codex", "copilot", "cursor-agent", "gemini", "opencode")


def doctor(
    every: Annotated[bool, typer.Option("--all", help="List the settings that have their default too.")] = False,
    json: Json = False,
) -> int:
    """It calls no model and prints no key. It exits 64 if a run could not start."""
    from ralph.config.sources import FIELDS, resolve
    from ralph.secrets import Secrets

    resolved = resolve(ralph.Settings(), _project())
    checks = [
        _check("git", _git),
        _check("keys", lambda: ", ".join(key for key in KEYS if os.environ.get(key)) or "none set"),
        _check("agent CLIs", lambda: ", ".join(filter(shutil.which, PROGRAMS)) or "none on PATH"),
        _check("agent", lambda: _agent(resolved.settings)),
        _check("confinement", lambda: _confinement(resolved.settings)),
    ]
    settings = [
        {
            "name": name,
            "value": Secrets().redact(repr(getattr(resolved.settings, name))),
            "origin": resolved.values[name].origin if name in resolved.values else "default",
        }
        for name in sorted(FIELDS)
        if every or json or name in resolved.values
    ]
    if json:
        print_json({"checks": checks, "settings": settings, "warnings": resolved.warnings})
    else:
        print_table([("ok" if check["ok"] else "FAIL", check["name"], check["detail"]) for check in checks])
        say("\nSettings:" if settings else "\nEvery setting has its default. --all lists them.")
        print_table([(row["name"], one_line(row["value"], 60), row["origin"]) for row in settings])
        for warning in resolved.warnings:
            say(warning)
    return 0 if all(check["ok"] for check in checks) else ralph.Outcome.USAGE


def _check(name: str, look: Callable[[], str]) -> dict[str, object]:
    try:
        return {"name": name, "ok": True, "detail": look()}
    except ralph.RalphError as error:
        return {"name": name, "ok": False, "detail": str(error)}


def _project() -> "ralph.ProjectFiles":
    try:
        root = ralph.Repository.find().main
    except ralph.RalphError:
        root = Path.cwd()
    return ralph.ProjectFiles.in_folder(root)


def _git() -> str:
    from ralph.workspace.git import Git

    version = Git(Path.cwd())("version").split()[2]
    if tuple(map(int, version.split(".")[:2])) < OLDEST_GIT:
        raise ralph.UsageError(f"{version} is too old. Install git {'.'.join(map(str, OLDEST_GIT))} or later.")
    return version


def _agent(settings: "ralph.Settings") -> str:
    from ralph.agents.choose import choose_agent
    from ralph.agents.seam import describe

    return describe(choose_agent(None, settings))


def _confinement(settings: "ralph.Settings") -> str:
    from ralph.workspace.confinement import unavailable, why_unavailable

    if settings.isolation != "os":
        return f"isolation is set to {settings.isolation}"
    if reason := why_unavailable():
        raise unavailable(reason)
    return f"on, with the network {'open' if settings.network == 'open' else 'closed'}"
