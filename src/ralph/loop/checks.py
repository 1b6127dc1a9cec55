"""Which checks a run has."""

import asyncio
from dataclasses import dataclass

from ralph.config.options.loop import Check
from ralph.errors import UsageError
from ralph.journal.history import History
from ralph.loop.target import Target
from ralph.work.goal import Goal
from ralph.work.listed import ListWork
from ralph.work.seam import Work
from ralph.workspace.bases import merge_base
from ralph.workspace.checks import as_checks
from ralph.workspace.detection import Trial, detect_check, require_passing_base
from ralph.workspace.workspace import Workspace


@dataclass(frozen=True)
class Chosen:
    checks: tuple[Check, ...] = ()
    detected: bool = False
    trial: Trial | None = None


async def choose_checks(workspace: Workspace, target: Target, history: History, work: Work) -> Chosen:
    """The settings' checks, else the run's earlier ones, else a detected one."""
    settings, values = workspace.settings, target.resolved.values
    by_flag = "checks" in values and values["checks"].origin == "--check"
    if settings.no_check and not (by_flag and values["no_check"].origin != "--no-check"):
        return Chosen()
    if settings.checks:
        return Chosen(as_checks(settings.checks))
    if history.started and (history.started.checks or workspace.sandbox):
        return Chosen(history.started.checks, history.started.checks_detected)
    if isinstance(work, ListWork) and not history.task and not work.survey(workspace.root).next:
        return Chosen()
    base = await asyncio.to_thread(merge_base, workspace.git, target.base or "HEAD")
    if not (check := await asyncio.to_thread(detect_check, workspace.git, base, workspace.main)):
        return Chosen()
    try:
        return Chosen((check,), True, await require_passing_base(workspace, check, base))
    except UsageError:
        if not isinstance(work, Goal):
            raise
        # A goal is often that some of these tests pass, and need not be that all do.
        workspace.tell(f"`{check.command}` already fails, so it is not a check here. The judge runs what it needs.")
        return Chosen()
