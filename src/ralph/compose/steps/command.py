"""A shell command, confined like a check. What it changes is committed."""

import asyncio

from ralph.compose.definition import Step
from ralph.compose.sitting import Sitting
from ralph.compose.steps.changes import commit
from ralph.config.options.loop import Check
from ralph.config.settings import Settings
from ralph.errors import Stop
from ralph.outcome import Outcome
from ralph.text import clip, one_line
from ralph.workspace.checks import run_checks
from ralph.workspace.commits import Before


async def perform(step: Step, settings: Settings, sitting: Sitting) -> str:
    async with sitting.open(settings) as run:
        head, _ = await asyncio.to_thread(run.workspace.git.head)
        before = Before(head, await run.workspace.current())
        async with run.workspace.shell() as shell:
            (result,) = await run_checks(shell, [Check(step.command, timeout=run.settings.timeout * 60)])
        subject = f"Run {one_line(step.command, 68)}"
        if failure := result if result.status == "failed" else await commit(run, subject, before):
            output = run.workspace.secrets.redact(clip(failure.output, 2000))
            raise Stop(Outcome.CAPPED, f"`{one_line(failure.command, 80)}` fails:\n{output}")
    return f"`{one_line(step.command, 80)}` passed."
