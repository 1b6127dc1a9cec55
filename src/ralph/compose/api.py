"""Compositions, as callers see them."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ralph.agents.seam import Agent
from ralph.compose.command import Command
from ralph.compose.definition import Composition, load_composition
from ralph.compose.guide import Guide
from ralph.compose.preflight import step_settings
from ralph.compose.remotes import Remotes
from ralph.compose.result import Composed
from ralph.compose.sessions import Session, find_session, lasting_flags, name_for
from ralph.compose.sitting import Sitting
from ralph.compose.steps.pull_request import NO_REMOTE
from ralph.config.settings import Settings
from ralph.errors import UsageError
from ralph.journal.journal import Listener
from ralph.loop.api import Loop
from ralph.loop.interrupts import run_sync
from ralph.loop.run import Pace
from ralph.loop.target import CHECKOUT, Target, locate
from ralph.secrets import Secrets
from ralph.text import digest
from ralph.work.request import Request, check_request, title_of
from ralph.workspace import loop_files
from ralph.workspace.isolation import Isolation
from ralph.workspace.repository import Repository
from ralph.workspace.sandbox import hold, lookup

MISSING = 'There is no request. Give one with --context "…", --context-file FILE or --issue NUMBER.'


@dataclass(frozen=True)
class Composer:
    """Takes a request through a composition's steps. Running it again carries on inside the step where it stopped."""

    composition: str | Composition = "ralph-only"
    name: str | None = None
    """A sandbox, which is created if there is a request, and by default named for it. `.` is the checkout."""
    request: str | None = None
    """Needed only the first time. Another one starts from the first step."""
    settings: Settings = field(default_factory=Settings)
    """Those that are given override a step's own."""
    repo: Path | str = "."
    base: str | None = None
    branch: str | None = None
    role: str | None = None
    """For the role steps that name none."""
    issue: str | None = None
    """The URL of the issue that the pull request closes."""
    guide: Guide | None = None
    developer: Agent | None = None
    """Plays every role."""
    reviewers: Sequence[Agent] = ()
    isolation: Isolation | None = None
    listeners: Sequence[Listener] = ()
    pace: Pace | None = None
    again: str | None = None
    """The command line that endings name as the way to carry on."""
    repeat: bool = False
    """If it has finished before, go through it again."""

    @classmethod
    def resuming(cls, name: str | None = None, settings: Settings | None = None, repo: Path | str = ".") -> "Composer":
        """The one that was last run on this sandbox, with its settings under those given now."""
        repository = Repository.find(repo)
        session = find_session(repository, name)
        flags = Settings(**{**session.flags, **(settings.given if settings else {})})
        if not session.name.startswith("@"):
            return cls(session.composition, session.name, None, flags, repo, role=session.role)
        if locate(repo, CHECKOUT, flags, base=session.base).run_name(Request.name) != session.name:
            raise UsageError(f"{session.name} belongs to another branch or checkout. Switch to that first.")
        return cls(session.composition, CHECKOUT, None, flags, repo, session.base, role=session.role)

    def run(self) -> Composed:
        """Raises `UsageError` if it cannot begin, and `KeyboardInterrupt` on Ctrl-C."""
        return run_sync(self.arun())

    async def arun(self) -> Composed:
        """As `run`. Cancelling it is like Ctrl-C."""
        request = None if self.request is None else check_request(self.request)
        target, composition, folder = await asyncio.to_thread(self._locate, request)
        name = target.sandbox.name if target.sandbox else CHECKOUT
        loop = Loop(
            name, None, self.settings, self.repo, self.base, self.branch, developer=self.developer,
            reviewers=self.reviewers, isolation=self.isolation, listeners=self.listeners, pace=self.pace,
            again=self.again or f"composer resume {name}",
        )  # fmt: skip
        settings = step_settings(composition, target, loop)
        with hold(target.repository, folder):
            guide = None if target.settings.headless else self.guide
            sitting = Sitting(loop, target, folder, guide, target.settings.note)
            session = self._session(composition, request, sitting)
            sitting.issue = session.issue
            return await Command(composition, settings, sitting, session).run(request, repeat=self.repeat)

    def _locate(self, request: str | None) -> tuple[Target, Composition, Path]:
        name = name_for(request, self.issue) if self.name is None and request and not self.branch else self.name
        if name is None and not self.branch and not lookup(Repository.find(self.repo)):
            raise UsageError(MISSING)
        target = locate(self.repo, name, self.settings, create=bool(request), base=self.base, branch=self.branch)
        chosen = self.composition
        chosen = load_composition(chosen, target.repository.main) if isinstance(chosen, str) else chosen
        folder = target.repository.run_folder(target.run_name(Request.name))
        places = (folder, target.sandbox.path) if target.sandbox else (folder,)
        if not request and not any((place / loop_files.REQUEST).exists() for place in places):
            raise UsageError(MISSING)
        if target.settings.pr and not Remotes.of(target.repository).for_pushing(target.settings.remote, target.base):
            raise UsageError(NO_REMOTE)
        return target, chosen.cast(self.role), folder

    def _session(self, composition: Composition, request: str | None, sitting: Sitting) -> Session:
        title, issue = title_of(request or ""), self.issue
        if (earlier := Session.load(sitting.folder)) and (not request or digest(request) == sitting.position.request):
            title, issue = earlier.title, issue or earlier.issue
        flags = lasting_flags(self.settings)
        return Session(
            sitting.folder.name, composition.name, Secrets().redact(title), self.role, issue, self.base, flags
        )
