"""Each step's settings, worked out and checked before any step runs."""

from dataclasses import replace
from typing import Any

from ralph.agents.choose import choose_agent
from ralph.compose.definition import FOLDER, Composition, Step
from ralph.config.prompts import Prompts
from ralph.config.settings import Settings
from ralph.config.sources import OPTIONS, resolve
from ralph.errors import UsageError
from ralph.loop.api import Loop
from ralph.loop.seats import seat_reviewers, with_agents
from ralph.loop.target import Target
from ralph.workspace.checks import as_checks


def step_settings(composition: Composition, target: Target, loop: Loop) -> dict[str, Settings]:
    """By the step's name. Flags come first, then the step, then the usual sources."""
    prompts, settings = Prompts(target.project), {}
    theirs = composition.file and composition.file.parent == target.repository.main / FOLDER
    for number, step in enumerate(composition.steps, 1):
        where = f"{composition.file}, step {number}," if composition.file else f"The step {step.name}"
        own = {key: _validated(key, value, target, where) for key, value in step.settings.items()}
        settings[step.name] = _layered(step, own, loop.settings, target.settings)
        try:
            _check_cast(step, replace(target, resolved=resolve(settings[step.name], target.project)), prompts, loop)
        except UsageError as error:
            raise UsageError(f"{where} cannot run. {error}" if theirs else str(error)) from error
    return settings


def _validated(key: str, value: Any, target: Target, where: str) -> Any:
    # A composition comes with the project, so it can choose only what the project's settings can.
    if OPTIONS[key].project is not True:
        raise UsageError(f"{where} cannot set {key}. Pass it as a flag.")
    try:
        valid = getattr(resolve(Settings(**{key: value}), target.project).settings, key)
        return as_checks(valid) if key == "checks" else valid
    except UsageError as error:
        raise UsageError(f"{where} has a wrong {key}: it {str(error).partition(' ')[2]}") from error


def _layered(step: Step, own: dict[str, Any], flags: Settings, users: Settings) -> Settings:
    given = {name: value for name, value in flags.given.items() if name != "note"}
    # A model belongs to its agent.
    if "agent" in given:
        own.pop("model", None)
    elif "agent" in own:
        own.setdefault("model", None)
    for name in own.keys() & {"budget", "pass_budget"}:
        given[name] = own[name] if getattr(users, name) is None else min(own[name], getattr(users, name))
    default = {"agents": True} if step.role == "developer" else {}
    fixed: dict[str, Any] = {"headless": True, "review": step.review_only}
    fixed |= {"max_iterations": 1} if step.review_only else {}
    fixed |= {"agents": False} if step.role == "developer_single" else {}
    return Settings(**{**default, **own, **given, **fixed})


def _check_cast(step: Step, target: Target, prompts: Prompts, loop: Loop) -> None:
    if not loop.developer:
        target = with_agents(target)
    settings = target.settings
    if step.role:
        roles = [name for name in prompts.names() if "/" not in name]
        if step.role not in roles:
            raise UsageError(f"There is no role {step.role}. Use one of {', '.join(roles)}.")
        prompts.render(step.role, instructions="", focus="")
    if not loop.developer:
        choose_agent(None, settings)
    if settings.fallback:
        choose_agent(settings.fallback, settings)
    if step.type == "ralph":
        seat_reviewers(target, prompts, loop.reviewers, loop.developer)
