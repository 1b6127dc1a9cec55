"""A pass of an agent CLI: which conversation it continues, and what its failures mean."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ralph.agents.external.adapter import Adapter
from ralph.agents.external.launch import Launcher
from ralph.agents.external.program import Program
from ralph.agents.external.report import REFUSED, Failure
from ralph.agents.external.session import Session
from ralph.agents.limits import usage_limit
from ralph.agents.seam import Answer, Brief, Stage
from ralph.config.settings import Settings
from ralph.errors import AgentFailed, UsageLimit
from ralph.text import one_line

_RATE_LIMIT_WAITS = (15, 30, 60)


@dataclass(frozen=True)
class ExternalAgent:
    adapter: type[Adapter]
    program: Program
    settings: Settings
    model: str | None = None
    arguments: Sequence[str] = ()

    @property
    def description(self) -> str:
        return f"{self.adapter.name} ({self.model or 'its default model'}, paid by {self.adapter.payer()})"

    async def run(self, brief: Brief, stage: Stage) -> Answer:
        launcher = Launcher(self.adapter, self.program.argv, self.settings, self.model, self.arguments, brief, stage)
        if (known := launcher.session).brief == brief.id and known.answer:
            return known.answer
        await self.program.prepare(stage)
        waits = list(_RATE_LIMIT_WAITS[: stage.settings.retries])
        while True:
            try:
                return await _converse(launcher, brief, stage)
            except Failure as failure:
                error = self._explain(failure, stage)
                passing = failure.status == 429 and not failure.resets_at and not usage_limit(failure.message)
                if not passing or not waits:
                    raise error from failure
                await stage.watch.wait(str(error), waits.pop(0))

    def _explain(self, failure: Failure, stage: Stage) -> AgentFailed:
        name = self.adapter.name
        said = one_line(stage.workspace.secrets.redact(failure.message), 600).rstrip(".") + "."
        limit = usage_limit(failure.message)
        if limit or failure.status == 429:
            resets_at = failure.resets_at or (limit.resets_at if limit else None)
            # A reset that has passed already would be tried again every second.
            return UsageLimit(f"{name} is at a limit: {said}", resets_at if (resets_at or 0) > time.time() else None)
        if failure.status in REFUSED:
            fix = "log in to it again" if stage.settings.isolation in ("os", "none") else "run this with --login"
            return AgentFailed(f"{name} was refused: {said} Check its key, or {fix}.")
        return AgentFailed(f"{name} failed: {said}")


async def _converse(launcher: Launcher, brief: Brief, stage: Stage) -> Answer:
    known = launcher.session
    if message := _next_message(known, brief, stage):
        resumed = replace(known, brief=brief.id, answer=None, delivered=_has(known, brief))
        try:
            return await launcher.start(message, resumed)
        except Failure as failure:
            # A transcript that is lost, damaged or too long fails before any reply. A new one may still do.
            if launcher.replied or failure.status not in (None, 400, 413) or usage_limit(failure.message):
                raise
    return await launcher.start(brief.message, Session(brief=brief.id))


def _has(session: Session, brief: Brief) -> bool:
    return session.brief == brief.id and session.delivered


def _next_message(session: Session, brief: Brief, stage: Stage) -> str | None:
    """What to say in the conversation, or None if it takes a new one."""
    if not session.id:
        return None
    if _has(session, brief):
        return stage.prompts.render("briefs/carry_on")
    # A follow-up tells only what changed since the last brief, so that one must have arrived.
    return brief.followup if session.delivered or session.brief == brief.id else None
