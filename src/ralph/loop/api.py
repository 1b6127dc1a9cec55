"""The loop, as callers see it."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path

from ralph.agents.choose import choose_agent
from ralph.agents.seam import Agent
from ralph.config.prompts import Prompts
from ralph.config.settings import Settings
from ralph.errors import UsageError
from ralph.importing import heavy_import
from ralph.journal.events import ObjectsLost
from ralph.journal.journal import Journal, Listener
from ralph.journal.views import Views
from ralph.loop.checks import choose_checks
from ralph.loop.gate import Decision, Gate, Headless
from ralph.loop.interrupts import Interrupted, run_sync
from ralph.loop.result import Result
from ralph.loop.run import Pace, Run, Seat
from ralph.loop.seats import seat_judge, seat_reviewers, with_agents
from ralph.loop.target import CHECKOUT, Target, locate
from ralph.text import read_text
from ralph.work.goal import Goal
from ralph.work.request import MISSING, Request, check_request
from ralph.work.seam import Steward, Work
from ralph.workspace import loop_files
from ralph.workspace.checks import as_checks
from ralph.workspace.documents import with_documents
from ralph.workspace.isolation import Isolation
from ralph.workspace.workspace import Workspace


@dataclass(frozen=True)
class Loop:
    """Takes work to a verdict. Running the same loop again carries on from wherever the last run ended."""

    name: str | None = None
    """A sandbox, which is created if there is a request. `.` is the checkout; None is the sandbox that `repo` is in."""
    request: str | None = None
    """Needed only the first time."""
    settings: Settings = field(default_factory=Settings)
    repo: Path | str = "."
    base: str | None = None
    branch: str | None = None
    work: Work | None = None
    """Instead of a request."""
    developer: Agent | None = None
    reviewers: Sequence[Agent] = ()
    gate: Gate = field(default_factory=Headless)
    isolation: Isolation | None = None
    listeners: Sequence[Listener] = ()
    pace: Pace | None = None
    """Awaited before each model call, to share a budget or a rate among loops. It may raise `Stop`."""
    again: str | None = None
    """The command line that endings name as the way to carry on."""

    def run(self, decision: Decision | None = None) -> Result:
        """`decision` answers a run that is paused at the gate. Raises `UsageError` if the run cannot begin."""
        results: list[Result] = []
        try:
            return run_sync(self._run(decision, results.append))
        except KeyboardInterrupt:
            interrupted = Interrupted()
            interrupted.result = results[0] if results else None
            raise interrupted from None

    async def arun(self, decision: Decision | None = None) -> Result:
        """As `run`. Cancelling it is like Ctrl-C."""
        return await self._run(decision, lambda result: None)

    async def _run(self, decision: Decision | None, on_interrupt: Callable[[Result], object]) -> Result:
        async with self._open() as run:
            with heavy_import():
                from ralph.loop.command import execute

            again = self.again or f"sandbox ralph {run.name if run.workspace.sandbox else CHECKOUT}"
            gate = Headless() if run.settings.headless else self.gate
            return await execute(run, gate, decision, again, on_interrupt)

    @asynccontextmanager
    async def open(self) -> AsyncIterator[Run]:
        """Hold the work tree with everything checked and fixed, without starting the loop."""
        async with self._open() as run:
            run.announce()
            yield run

    @asynccontextmanager
    async def _open(self) -> AsyncIterator[Run]:
        request = None if self.request is None else check_request(self.request)
        target = await asyncio.to_thread(self._locate)
        target = target if self.developer else with_agents(target)
        settings, prompts = target.settings, Prompts(target.project)
        as_checks(settings.checks)
        developer = self.developer or choose_agent(None, settings)
        reviewers = seat_reviewers(target, prompts, self.reviewers, self.developer)
        fallback = choose_agent(settings.fallback, settings) if settings.fallback else None
        judge = seat_judge(developer, settings, own=bool(self.developer)) if isinstance(self.work, Goal) else None
        name = await asyncio.to_thread(target.run_name, self.work.name if self.work else Request.name)
        folder = target.repository.run_folder(name)
        if not (self.work or request or settings.review or target.sandbox or (folder / loop_files.REQUEST).exists()):
            raise UsageError(MISSING)
        async with target.open(self.isolation) as workspace:
            views = Views(folder)
            journal = Journal(folder, [views], self.listeners)
            await _forget_lost_objects(journal, workspace)
            work = self.work or Request(_request(workspace, folder, request))
            workspace.unbound = work.files
            if isinstance(work, Steward) and work.records and not workspace.sandbox:
                workspace.snapshots.leave_out(work.records)
                workspace.forget()
            checks = await choose_checks(workspace, target, journal.history, work)
            seat = Seat("developer", "developer", developer, target.project.instructions)
            yield Run(
                name, folder, workspace, work, prompts, journal, views,
                seat, reviewers, fallback, checks, target.base, self.pace, judge, target.resolved.warnings,
            )  # fmt: skip

    def _locate(self) -> Target:
        reviews_a_branch = bool(self.branch and self.settings.review)
        return locate(
            self.repo,
            self.name,
            self.settings,
            create=bool(self.request or self.work or reviews_a_branch),
            base=self.base,
            branch=self.branch,
            defaults=self.work.defaults if self.work else None,
            whole_branch=not self.work,
        )


async def _forget_lost_objects(journal: Journal, workspace: Workspace) -> None:
    """A run outlives a clone that is made anew in the same place, and git prunes what was never committed."""
    history = journal.history
    kinds = await asyncio.to_thread(workspace.git.kinds, history.objects)
    if lost := tuple(sorted(id for id, kind in kinds.items() if kind == "missing")):
        if not history.task_done:
            workspace.tell("The repository no longer has this run's snapshots, so its task starts afresh.")
        if history.unreviewed_since in lost:
            workspace.tell("The tasks that were done earlier cannot be reviewed: their snapshots are gone.")
        journal.record(ObjectsLost(lost))


def _request(workspace: Workspace, folder: Path, given: str | None) -> str:
    """The one given, else the user's `feature-request.md`, else the copy that the run keeps."""
    kept = folder / loop_files.REQUEST
    shown = workspace.files.get(loop_files.REQUEST, kept)
    stored = next((read_text(path).strip() for path in (shown, kept) if path.exists()), "") if not given else ""
    if not (text := given or (stored and check_request(stored))):
        if not workspace.settings.review and not (folder / "journal.jsonl").exists():
            raise UsageError(MISSING)
        return ""
    loop_files.keep_request(shown, folder, text)
    return with_documents(workspace.sandbox, folder, text, given=bool(given))
