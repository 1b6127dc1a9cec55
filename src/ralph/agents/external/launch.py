"""Starting a CLI in the confinement, and keeping the guards on it while it runs."""

import asyncio
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from tempfile import mkdtemp

from ralph.agents.external.adapter import Adapter, Job, xdg
from ralph.agents.external.home import Home
from ralph.agents.external.report import Failure, Report
from ralph.agents.external.session import Session
from ralph.agents.seam import Answer, Brief, Stage
from ralph.config.settings import Settings
from ralph.errors import AgentFailed
from ralph.text import clip
from ralph.workspace.container import Container
from ralph.workspace.isolation import Command, Unconfined
from ralph.workspace.process import CANNOT_START, Finished
from ralph.workspace.programs import path_outside

SUBAGENTS = ("implementer", "tester", "verifier")
LINGER_SECONDS = 10.0
MAX_LINE_BYTES = 64_000_000
_POLL_SECONDS = 0.5
# The pass's own clock ends it.
_NO_TIMEOUT = 1e9


@dataclass
class Launcher:
    adapter: type[Adapter]
    program: Sequence[str]
    settings: Settings
    model: str | None
    arguments: Sequence[str]
    brief: Brief
    stage: Stage
    replied: bool = False
    """In the last start."""

    def __post_init__(self) -> None:
        self._file = self.stage.folder / f"{self.brief.conversation}.session.json"
        self.session = Session.load(self._file)

    async def start(self, message: str, session: Session) -> Answer:
        """Raises `Failure` unless the CLI reports an answer. Its exit status alone proves nothing."""
        stage, home = self.stage, self._home()
        await stage.watch.permit()
        report = Report(self.brief, stage.record, stage.workspace.secrets)
        report.session, report.totals = session.id, dict(session.totals)
        # A new conversation replaces the old one only once it has a reply.
        if session.id:
            self._remember(session)
        home.furnish()
        cli = self.adapter(self._job(home, session), report)
        finished = None
        try:
            finished = await _Watched(cli, stage, lambda: self._note(session, report)).run(self._command(cli, message))
        finally:
            cli.ended(finished.status if finished else None)
            report.close(self.model or self.adapter.name)
            self.replied = report.replied
            self._note(session, report)
            home.clear()
        if not report.answer:
            raise report.failure or _unexplained(self.adapter.name, finished, report)
        answer = replace(report.answer, context_tokens=report.context_tokens)
        self._remember(replace(self.session, brief=self.brief.id, answer=answer))
        return answer

    def _job(self, home: Home, session: Session) -> Job:
        stage, brief = self.stage, self.brief
        confined = not isinstance(stage.shell.isolation, Unconfined)
        on_host = not isinstance(stage.shell.isolation, Container)
        subagents = {
            name: stage.prompts.render(f"subagents/{name}", instructions=brief.instructions)
            for name in (SUBAGENTS if brief.delegates else ())
        }
        return Job(brief, self.settings, self.model, stage.root, home, session.id, confined, on_host, subagents)

    def _home(self) -> Home:
        layout, isolation, place = self.adapter.layout, self.stage.shell.isolation, self.stage.folder
        if not isinstance(isolation, Container):
            return Home(place.resolve() / self.brief.conversation, layout, layout.users())
        # Only the developer's is in the long-lived container, so that nothing there can edit a reviewer's transcript.
        place = isolation.state(self.stage.root) if self.brief.access == "write" else place.resolve()
        return Home(place / self.brief.conversation, layout, isolation.logins(self.adapter.name) / layout.folder)

    def _command(self, cli: Adapter, message: str) -> Command:
        job, home = cli.job, cli.job.home
        elsewhere = cli.obeys_its_folder and not job.writes
        if not job.session:
            system = "" if cli.takes_system_prompt else self.brief.system
            root = job.root if elsewhere else ""
            message = self.stage.prompts.render("briefs/opening", system=system, root=root, message=message)
        env = {**cli.inherited(), **cli.environment(), **({"PWD": str(home.root)} if elsewhere else {})}
        if job.on_host and not job.writes:
            # The developer could have supplied the `node` that it runs on, or compiled code that it keeps in a cache.
            env |= {"PATH": path_outside(job.root), "TMPDIR": mkdtemp(prefix="", dir=self.stage.shell.box.temporary)}
            env |= {"XDG_CACHE_HOME": str(xdg("cache"))}
        return Command(
            [*self.program, *cli.arguments(self.arguments)],
            _NO_TIMEOUT,
            cwd=home.root if elsewhere else None,
            stdin=cli.prompt(message).encode(errors="replace"),
            env=env,
            read=cli.reads() if job.on_host else (),
            write=[home.root],
            needs_network=True,
        )

    def _note(self, session: Session, report: Report) -> None:
        if report.replied:
            self._remember(replace(session, id=report.session, delivered=True, totals=dict(report.totals)))

    def _remember(self, session: Session) -> None:
        if session != self.session:
            session.save(self._file)
            self.session = session


class _Watched:
    """A running CLI. Its events arrive in a callback, which cannot wait, so the guards are asked from a loop."""

    def __init__(self, cli: Adapter, stage: Stage, on_events: Callable[[], None]) -> None:
        self._cli = cli
        self._stage = stage
        self._on_events = on_events
        self._partial = bytearray()
        self._heard = asyncio.Event()
        self._heard_at = time.monotonic()

    async def run(self, command: Command) -> Finished | None:
        """None if it gave its result and then stayed."""
        running = asyncio.create_task(self._stage.shell.run(command, self._hear, self._stage.watch.alive))
        running.add_done_callback(lambda _: self._heard.set())
        try:
            while not running.done() and not self._lingers():
                await self._guard()
        finally:
            running.cancel()
            await asyncio.wait([running])
        if running.cancelled():
            return None
        finished = running.result()
        self._hear(b"\n" if self._partial else b"")
        return finished

    async def _guard(self) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._heard.wait(), _POLL_SECONDS)
        self._heard.clear()
        self._cli.poll()
        self._cli.job.home.share_logins()
        report = self._cli.report
        due, report.continues = report.continues, False
        if due and not report.answer:
            await self._stage.watch.permit()

    def _lingers(self) -> bool:
        report = self._cli.report
        return bool(report.answer or report.failure) and time.monotonic() - self._heard_at > LINGER_SECONDS

    def _hear(self, chunk: bytes) -> None:
        self._heard_at = time.monotonic()
        self._partial += chunk
        if b"\n" in chunk:
            *lines, self._partial = self._partial.split(b"\n")
            for line in lines:
                self._cli.hear(line.decode(errors="replace"))
            self._on_events()
        if len(self._partial) > MAX_LINE_BYTES:
            raise AgentFailed(f"{self._cli.name} printed a line of over {MAX_LINE_BYTES:,} bytes.")
        if self._cli.report.continues:
            self._heard.set()


def _unexplained(name: str, finished: Finished | None, report: Report) -> Exception:
    assert finished
    said = clip("\n".join([*report.strays, finished.output]).strip(), 500) or "It printed nothing."
    if finished.status == CANNOT_START and not report.replied:
        return AgentFailed(f"{name} could not be started: {' '.join(said.split())}")
    return Failure(f"It exited with status {finished.status} and no result. {said}")
