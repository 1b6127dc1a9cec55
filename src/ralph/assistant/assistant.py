"""The built-in agent on its own: tasks, one after another, in a session."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from uuid import uuid4

from ralph.agents.builtin.agent import BuiltinAgent
from ralph.agents.builtin.conversation import Conversation, Rewound
from ralph.agents.builtin.memory import Memory
from ralph.agents.builtin.model import Overflow
from ralph.agents.builtin.providers import LOCAL, PROVIDERS, choose_model, make_model
from ralph.agents.seam import Answer, Stage
from ralph.assistant.approval import Approval, Consent, Nobody, User
from ralph.assistant.briefs import Task, brief_for
from ralph.assistant.checkpoints import Checkpoint, check_name
from ralph.assistant.keeper import Keeper
from ralph.assistant.meter import Meter
from ralph.assistant.place import Place
from ralph.assistant.sessions import DONE, WORKING, Session
from ralph.config.prompts import Prompts
from ralph.config.settings import Settings
from ralph.errors import AgentFailed, Stop, UsageError
from ralph.journal.events import Change, Notice, Usage
from ralph.journal.journal import Journal, Listener
from ralph.loop.interrupts import run_sync
from ralph.outcome import Outcome
from ralph.secrets import Secrets
from ralph.text import digest

_OUTCOMES = {"finished": Outcome.CLEAN, "cut": Outcome.CAPPED, "blocked": Outcome.BLOCKED}
_OUTCOMES["question"] = Outcome.NEEDS_DECISION


@dataclass(frozen=True)
class TaskResult:
    outcome: Outcome
    """`CLEAN` says that the model finished. Nothing has reviewed its work."""
    answer: str
    reason: str
    session: str
    next: str = ""
    changes: Sequence[Change] = ()
    usage: Usage = field(default_factory=Usage)
    model_calls: int = 0

    @property
    def label(self) -> str:
        return DONE if self.outcome is Outcome.CLEAN else self.outcome.label


class Assistant:
    def __init__(
        self, place: Place, session: Session | None = None, user: User | None = None, listeners: Sequence[Listener] = ()
    ) -> None:
        self.place, self.user, self.consent = place, user or Nobody(), Consent()
        self.session = session = session or Session.start(place.root)
        settings = place.settings
        # A session stays with its model, so that a local one's history is not sent elsewhere unasked.
        if session.provider and not place.given.given.keys() & {"provider", "model", "base_url"}:
            provider, name, settings = (
                PROVIDERS[session.provider],
                session.model,
                settings.with_(base_url=session.base_url),
            )
        else:
            provider, name = choose_model(settings.model or _model_in(settings.agent), settings)
        self.model = make_model(provider, name, settings)
        self._choice = provider.name, name, settings.base_url if provider is LOCAL else None
        self._prompts = Prompts(place.project)
        self._journal = Journal(session.folder, listeners=listeners)

    @classmethod
    def at(cls, folder: Path | str = ".", settings: Settings | None = None) -> "Assistant":
        """In a new session, with nobody to ask."""
        return cls(Place.at(folder, settings or Settings()))

    @property
    def description(self) -> str:
        return BuiltinAgent(self.model).description

    def run(self, task: str | None, context: str = "") -> TaskResult:
        """None, or the same task again, carries on with one that did not end. Ctrl-C raises `Interrupted`."""
        return run_sync(self.arun(task, context))

    async def arun(self, task: str | None, context: str = "") -> TaskResult:
        async with self.place.hold(self.session, self._tell) as keeper:
            session, workspace = self.session, keeper.workspace
            self._begin(task, context)
            before = await workspace.current()
            meter = Meter(session, self.place.settings, self._journal.record)
            try:
                outcome, answer, flags = await self._work(Task(task or session.task, context), keeper, meter)
            except asyncio.CancelledError:
                await self._end(keeper, Outcome.INTERRUPTED.label)
                raise
            result = TaskResult(outcome, answer.text, answer.reason, session.id)
            await self._end(keeper, result.label)
            changes = await workspace.changes(before, session.seen)
        redact = workspace.secrets.redact
        if outcome in (Outcome.CLEAN, Outcome.BLOCKED) and not self.consent.dry_run:
            Memory(self.place.repository).add_episode(session.task, result.label, answer.reason or answer.text)
        again = " ".join(filter(None, ("ralph --resume", session.id, flags or ("" if session.brief else '"…"'))))
        return TaskResult(
            outcome, redact(answer.text), redact(answer.reason), session.id, again, changes, meter.usage, meter.turns
        )

    def _begin(self, task: str | None, context: str) -> None:
        session = self.session
        if task is not None and not task.strip():
            raise UsageError("The task is empty. Say what to do.")
        if task is None and not session.brief:
            raise UsageError(
                f'Session {session.id} has nothing to carry on. Give it a task: ralph --resume {session.id} "…"'
            )
        if task is not None and not session.would_carry_on(task, context):
            session.task, session.brief = Secrets().redact(task), f"{digest(task, context)}-{uuid4().hex[:8]}"
        session.provider, session.model, session.base_url = self._choice
        session.status = WORKING
        session.save()

    async def _work(self, task: Task, keeper: Keeper, meter: Meter) -> tuple[Outcome, Answer, str]:
        """The last item is the flags that the next command needs."""
        approval, workspace = Approval(self.user, self.consent, keeper), keeper.workspace
        before = await workspace.current()
        brief = await brief_for(task, self.place, keeper, self._prompts)
        try:
            async with workspace.shell() as shell:
                stage = Stage(workspace, shell, self._prompts, self.session.folder, meter.record, meter)
                answer = await BuiltinAgent(self.model, approval).run(brief, stage)
        except Overflow as error:
            return error.outcome, Answer("", reason=f"{str(error).rstrip('.')}. {self._after_overflow()}"), ""
        except (Stop, AgentFailed) as error:
            return error.outcome, Answer("", reason=str(error)), error.flags if isinstance(error, Stop) else ""
        if answer.status != "cut":
            self.session.brief = ""
        if approval.checkpointed and await keeper.wants_commit(await workspace.snapshot()):
            await keeper.commit(await keeper.create(f"after-turn-{self.session.turns}"))
        if answer.status == "finished" and not answer.text.strip() and await workspace.snapshot() == before:
            return Outcome.AGENT_FAILED, Answer("", reason="The model ended without an answer or a change."), ""
        return _OUTCOMES[answer.status], answer, ""

    def _after_overflow(self) -> str:
        """A task that is itself too long is taken back, or no later one would fit either."""
        conversation, self.session.brief = Conversation(self.session.conversation), ""
        if not conversation.opening or conversation.messages[-1] is not conversation.opening:
            return "Start afresh, with --new-session or /clear."
        conversation.add(Rewound(conversation.entries.index(conversation.opening)))
        return "The task was taken back. Shorten it, or choose a model with a larger context."

    async def _end(self, keeper: Keeper, status: str) -> None:
        self.session.status = status
        self.session.save()
        await keeper.mark_seen()
        self.session.save()

    async def checkpoint(self, name: str) -> Checkpoint:
        check_name(name)
        async with self.place.hold(self.session, self._tell) as keeper:
            return await keeper.commit(await keeper.create(name))

    async def revert(self, checkpoint: Checkpoint, *, files_only: bool = False) -> Checkpoint:
        """Returns the checkpoint that undoes it."""
        async with self.place.hold(self.session, self._tell) as keeper:
            return await keeper.revert(checkpoint, files_only=files_only)

    async def clear(self) -> None:
        """The next task starts afresh. The history stays on disk, and checkpoints can go back to it."""
        async with self.place.hold(self.session, self._tell):
            Conversation(self.session.conversation).add(Rewound(0))
            self.session.brief = ""
            self.session.save()

    def _tell(self, text: str) -> None:
        self._journal.record(Notice(text))


def _model_in(agent: str | None) -> str | None:
    name, _, model = (agent or "").partition(":")
    return model if name == "builtin" else None
