"""A condition to reach in one conversation. A second model judges it, and never sees what the developer claims."""

import asyncio
import re
from collections.abc import Mapping

from ralph.text import clip, digest, one_line
from ralph.work.listed import DEFAULTS
from ralph.work.request import check_request
from ralph.work.seam import Briefing, Progress, Steward, Task
from ralph.workspace import diffs

_VERDICT = re.compile(r"(?i)[\s*#`]*verdict[\s*:]*met[\s*.`]*")


class Goal(Steward):
    name = "goal"
    files = ()

    def __init__(self, condition: str) -> None:
        self.condition = check_request(condition)
        self.defaults: Mapping[str, object] = {"max_iterations": 10, **DEFAULTS}
        self._met_in: object = None

    async def next(self, progress: Progress) -> Task | None:
        if self._met_in is progress.journal:
            return None
        text, reviewed = f"Make this true: {self.condition}", progress.workspace.settings.reviews != "off"
        return Task(digest(self.condition), one_line(self.condition, 72), text, reviewed)

    async def brief(self, progress: Progress) -> Briefing:
        return Briefing(progress.prompts.render("work/goal"), stay_warm=True)

    async def shortfall(self, task_id: str, progress: Progress) -> str | None:
        assert progress.consult
        workspace, history, render = progress.workspace, progress.journal.history, progress.prompts.render
        diff = await asyncio.to_thread(diffs.diff, workspace.git, history.origin, await workspace.current())
        checks = history.checked.results if history.checked else ()
        brief = render("briefs/judge", condition=self.condition, diff=diff, checks=checks)
        answer = (await progress.consult(render("judge"), brief)).strip()
        if _VERDICT.fullmatch(answer.rpartition("\n")[2]):
            return None
        return f"The judge does not find the goal met. {clip(answer, 4000)}"

    async def complete(self, task_id: str, progress: Progress) -> None:
        self._met_in = progress.journal

    def summary(self, progress: Progress) -> str:
        return "The judge finds the goal met"
