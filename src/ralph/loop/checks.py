"""Which checks a run has."""

import asyncio

from ralph.config.options.loop import Check
from ralph.errors import UsageError
from ralph.journal.history import History
from ralph.loop.target import Target
from ralph.work.goal import Goal
from ralph.work.listed import ListWork
from ralph.work.seam import Work
from ralph.workspace.bases import merge_base
from ralph.workspace.checks import as_checks
from ralph.workspace.detection import detect_check, require_passing_base
from ralph.workspace.workspace import Workspace


async def choose_checks(
    workspace: Workspace, target: Target, history: History, work: Work
) -> tuple[tuple[Check, ...], bool]:
    """The settings' checks, else the run's earlier ones, else a detected one. The flag says if it was detected."""
    settings, values = workspace.settings, target.resolved.values
    by_flag = "checks" in values and values["checks"].origin == "--check"
    if settings.no_check and not (by_flag and values["no_check"].origin != "--no-check"):
        return (), False
    if settings.checks:
        return as_checks(settings.checks), False
    if history.started and (history.started.checks or workspace.sandbox):
        return history.started.checks, history.started.checks_detected
    if isinstance(work, ListWork) and not history.task and not work.survey(workspace.root).next:
        return (), False
    base = await asyncio.to_thread(merge_base, workspace.git, target.base or "HEAD")
    if not (check := await asyncio.to_thread(detect_check, workspace.git, base, workspace.main)):
        return (), False
    try:
        await require_passing_base(workspace, check, base)
    except UsageError:
        if not isinstance(work, Goal):
            raise
        # A goal is often that some of these tests pass, and need not be that all do.
        workspace.tell(f"`{check.command}` already fails, so it is not a check here. The judge runs what it needs.")
        return (), False
    return (check,), True
