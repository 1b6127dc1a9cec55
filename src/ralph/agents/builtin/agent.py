"""The built-in agent: ask the model, run its calls, repeat. Each step is saved, so any can be resumed."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from ralph.agents.builtin.autotest import AutoTest
from ralph.agents.builtin.code.navigator import Navigator
from ralph.agents.builtin.compaction import Compactor
from ralph.agents.builtin.conversation import Conversation, Primed, Reply, Said
from ralph.agents.builtin.dispatch import abandon_calls, answer_calls, declared_end
from ralph.agents.builtin.memory import Memory
from ralph.agents.builtin.model import Connection, Model, Overflow, Request, ask
from ralph.agents.builtin.oversight import Overseer, Unattended
from ralph.agents.builtin.tools.sets import tools_for
from ralph.agents.builtin.tools.tool import Tool, Toolbox
from ralph.agents.seam import Answer, Brief, Stage
from ralph.errors import AgentFailed
from ralph.journal.events import ModelCalled, Notice, TextStreamed, Usage
from ralph.text import digest

_CUTS_IN_A_ROW = 3
_SILENCE_SECONDS = 300
CUT_OFF = "Your reply hit the output limit and was discarded. Give all of it again, more briefly."


@dataclass(frozen=True)
class BuiltinAgent:
    model: Model
    overseer: Overseer = field(default_factory=Unattended)

    @property
    def description(self) -> str:
        return f"builtin ({self.model.name}, paid by {self.model.payer})"

    async def run(self, brief: Brief, stage: Stage) -> Answer:
        async with self.model.connect() as connection, Navigator(stage) as navigator:
            return await _Pass(self.model, self.overseer, connection, navigator, brief, stage).run()


@dataclass(frozen=True)
class _Pass:
    model: Model
    overseer: Overseer
    connection: Connection
    navigator: Navigator
    brief: Brief
    stage: Stage

    async def run(self) -> Answer:
        stage, brief = self.stage, self.brief
        conversation = Conversation(stage.folder / f"{brief.conversation}.jsonl")
        box = Toolbox(stage, brief, tools_for(brief, stage), self._delegate, self.overseer, self.navigator)
        tests, resumed = None, conversation.brief == brief.id
        if stage.settings.auto_test and brief.access == "write":
            tests = AutoTest(box, conversation, None if resumed else await stage.workspace.snapshot())
        if not resumed:
            self._open(conversation)
        cuts = 0
        while True:
            if (reply := conversation.reply) and (answer := await _finish_turn(reply, conversation, box, tests)):
                return replace(answer, context_tokens=reply.context_tokens)
            reply = await self._ask(conversation, box.tools)
            conversation.add(reply)
            cuts = cuts + 1 if reply.stop == "cut" else 0
            if cuts == _CUTS_IN_A_ROW:
                raise AgentFailed(f"The model's reply hit the output limit {cuts} times in a row.")

    def _open(self, conversation: Conversation) -> None:
        brief, fresh = self.brief, not conversation.messages
        abandon_calls(conversation)
        # Never a reviewer, whose instructions a developer must not be able to write.
        if fresh and brief.access == "write" and (facts := Memory(self.stage.workspace.repository).read().facts):
            conversation.add(Primed(self.stage.prompts.render("parts/facts", facts=facts)))
        conversation.add(Said(brief.message if fresh else brief.followup or brief.message, brief.id))

    async def _ask(self, conversation: Conversation, tools: Sequence[Tool]) -> Reply:
        compactor = Compactor(conversation, self.model, self.stage, self._ask_aside)
        await compactor.make_room()
        try:
            return await self._continue(conversation, tools)
        except Overflow:
            await compactor.recover()
            return await self._continue(conversation, tools)

    async def _continue(self, conversation: Conversation, tools: Sequence[Tool]) -> Reply:
        system = "\n\n".join(filter(None, (self.brief.system, conversation.primer)))
        definitions = [tool.definition for tool in tools]
        prefix = digest(system, definitions, conversation.shortenings)
        request = Request(system, definitions, conversation.messages, self._hear, self._pay, self._patience, prefix)
        return replace(await self._send(replace(request, long_waits=self.brief.long_waits)), prefix=prefix)

    async def _ask_aside(self, system: str, message: str) -> Reply:
        return await self._send(
            Request(system, [], [Said(message)], lambda _: self._hear(""), self._pay, self._patience, cached=False)
        )

    async def _send(self, request: Request) -> Reply:
        return await ask(self.connection, request, self.stage.watch, self.stage.settings.retries)

    @property
    def _patience(self) -> float:
        return min(_SILENCE_SECONDS, self.stage.settings.idle_timeout * 60 / 2)

    def _pay(self, usage: Usage) -> None:
        self.stage.record(ModelCalled(self.brief.id, self.brief.role, self.model.name, usage))

    def _hear(self, text: str) -> None:
        self.stage.watch.alive()
        if text:
            self.stage.record(TextStreamed(self.brief.role, text))

    async def _delegate(self, brief: Brief, call_id: str) -> Answer:
        own = replace(brief, conversation=f"{self.brief.conversation}.{digest(self.brief.id, call_id)}")
        return await replace(self, brief=own).run()


async def _finish_turn(reply: Reply, conversation: Conversation, box: Toolbox, tests: AutoTest | None) -> Answer | None:
    """Returns the answer if the pass ends with this reply."""
    await answer_calls(conversation, box)
    if reply.stop == "cut" and not reply.calls:
        box.stage.record(Notice("The model's reply hit its output limit, so it is asked for a shorter one."))
        conversation.add(Said(CUT_OFF))
    if reply.stop != "done":
        return None
    answer = declared_end(reply, conversation) if reply.calls else Answer(reply.text)
    return await tests.after_turn(answer) if tests else answer
