"""The built-in agent: ask the model, run its calls, repeat. Each step is saved, so any can be resumed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ralph.agents.builtin.conversation import Conversation, Reply, Said, Trimmed
from ralph.agents.builtin.dispatch import abandon_calls, answer_calls, declared_end
from ralph.agents.builtin.model import Connection, Model, Overflow, Request, ask
from ralph.agents.builtin.tools.sets import tools_for
from ralph.agents.builtin.tools.tool import Tool, Toolbox
from ralph.agents.seam import Answer, Brief, Stage
from ralph.errors import AgentFailed
from ralph.journal.events import ModelCalled, TextStreamed
from ralph.text import digest

_CUTS_IN_A_ROW = 3
_SILENCE_SECONDS = 300
CUT_OFF = "Your reply hit the output limit and was discarded. Give all of it again, more briefly."


@dataclass(frozen=True)
class BuiltinAgent:
    model: Model

    @property
    def description(self) -> str:
        return f"builtin ({self.model.name}, paid by {self.model.payer})"

    async def run(self, brief: Brief, stage: Stage) -> Answer:
        async with self.model.connect() as connection:
            return await _Pass(self.model, connection, brief, stage).run()


@dataclass(frozen=True)
class _Pass:
    model: Model
    connection: Connection
    brief: Brief
    stage: Stage

    async def run(self) -> Answer:
        conversation = Conversation(self.stage.folder / f"{self.brief.conversation}.jsonl")
        box = Toolbox(self.stage, self.brief, tools_for(self.brief, self.stage), self._delegate)
        if conversation.brief != self.brief.id:
            abandon_calls(conversation)
            text = self.brief.followup if conversation.messages and self.brief.followup else self.brief.message
            conversation.add(Said(text, self.brief.id))
        cuts = 0
        while True:
            if reply := conversation.reply:
                await answer_calls(conversation, box)
                if answer := _answer(reply, conversation):
                    return replace(answer, context_tokens=reply.context_tokens)
                if reply.stop == "cut" and not reply.calls:
                    conversation.add(Said(CUT_OFF))
            reply = await self._ask(conversation, box.tools)
            conversation.add(reply)
            cuts = cuts + 1 if reply.stop == "cut" else 0
            if cuts == _CUTS_IN_A_ROW:
                raise AgentFailed(f"The model's reply hit the output limit {cuts} times in a row.")

    async def _ask(self, conversation: Conversation, tools: Sequence[Tool]) -> Reply:
        stage, brief = self.stage, self.brief
        request = Request(
            brief.system,
            [tool.definition for tool in tools],
            conversation.messages,
            on_text=self._hear,
            on_usage=lambda usage: stage.record(ModelCalled(brief.id, brief.role, self.model.name, usage)),
            timeout=min(_SILENCE_SECONDS, stage.settings.idle_timeout * 60 / 2),
        )
        try:
            return await ask(self.connection, request, stage.watch, stage.settings.retries)
        except Overflow:
            conversation.add(Trimmed())
            return await ask(self.connection, request, stage.watch, stage.settings.retries)

    def _hear(self, text: str) -> None:
        self.stage.watch.alive()
        if text:
            self.stage.record(TextStreamed(self.brief.role, text))

    async def _delegate(self, brief: Brief, call_id: str) -> Answer:
        own = replace(brief, conversation=f"{self.brief.conversation}.{digest(self.brief.id, call_id)}")
        return await replace(self, brief=own).run()


def _answer(reply: Reply, conversation: Conversation) -> Answer | None:
    if reply.stop != "done":
        return None
    return declared_end(reply, conversation) if reply.calls else Answer(reply.text)
