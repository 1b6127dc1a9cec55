"""`ralph doctor`: whether a run would work here, and with which settings."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import ralph
from ralph.cli.flags import Json
from ralph.cli.output import print_json, print_table, say
from ralph.text import one_line

if TYPE_CHECKING:
    from ralph.config.sources import Resolved

OLDEST_GIT = (2, 31)


def doctor(
    every: Annotated[bool, typer.Option("--all", help="List the settings that have their default too.")] = False,
    json: Json = False,
) -> int:
    """It calls no model and prints no key. It exits 64 if a run could not start."""
    from ralph.agents.builtin.providers import PROVIDERS
    from ralph.agents.external.clis import installed
    from ralph.config.sources import FIELDS, resolve
    from ralph.secrets import Secrets

    root = _root()
    resolved = resolve(ralph.Settings(), ralph.ProjectFiles.in_folder(root))
    warnings = list(resolved.warnings)
    checks = [
        _check("git", _git),
        _check("keys", lambda: ", ".join(each.key_variable for each in PROVIDERS.values() if each.key) or "none set"),
        _check("agent CLIs", lambda: ", ".join(installed(resolved.settings)) or "none on PATH"),
        _check("agent", lambda: _agents(resolved, root, warnings)),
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
        print_json({"checks": checks, "settings": settings, "warnings": warnings})
    else:
        print_table([("ok" if check["ok"] else "FAIL", check["name"], check["detail"]) for check in checks])
        say("\nSettings:" if settings else "\nEvery setting has its default. --all lists them.")
        print_table([(row["name"], one_line(row["value"], 60), row["origin"]) for row in settings])
        for warning in warnings:
            say(warning)
    return 0 if all(check["ok"] for check in checks) else ralph.Outcome.USAGE


def _check(name: str, look: Callable[[], str]) -> dict[str, object]:
    try:
        return {"name": name, "ok": True, "detail": look()}
    except ralph.RalphError as error:
        return {"name": name, "ok": False, "detail": str(error)}


def _root() -> Path:
    try:
        return ralph.Repository.find().main
    except ralph.RalphError:
        return Path.cwd()


def _git() -> str:
    from ralph.workspace.git import Git

    version = Git(Path.cwd())("version").split()[2]
    if tuple(map(int, version.split(".")[:2])) < OLDEST_GIT:
        raise ralph.UsageError(f"{version} is too old. Install git {'.'.join(map(str, OLDEST_GIT))} or later.")
    return version


def _agents(resolved: "Resolved", root: Path, warnings: list[str]) -> str:
    from ralph.agents.choose import choose_agent
    from ralph.agents.seam import describe
    from ralph.loop.seats import settle_agents

    settled = settle_agents(resolved, root)
    settings, warnings[:] = settled.settings, settled.warnings
    others = [("reviewer", spec.partition("+")[0]) for spec in settings.reviewers] + [("fallback", settings.fallback)]
    named = (f"{role} {describe(choose_agent(spec, settings))}" for role, spec in others if spec)
    return "; ".join([describe(choose_agent(None, settings)), *named])


def _confinement(settings: "ralph.Settings") -> str:
    from ralph.workspace.confinement import unavailable, why_unavailable
    from ralph.workspace.container import require_image
    from ralph.workspace.isolations import choose_isolation

    choose_isolation(settings)
    require_image(settings)
    if settings.isolation != "os":
        return f"isolation is set to {settings.isolation}"
    if reason := why_unavailable():
        raise unavailable(reason)
    return f"on, with the network {'open' if settings.network == 'open' else 'closed'}"
