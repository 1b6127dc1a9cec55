"""Keeping a conversation within the model's context. Old tool output goes first, since that costs no model call."""

from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass

from ralph.agents.builtin.conversation import (
    CHARACTERS_PER_TOKEN,
    Compacted,
    Conversation,
    Message,
    Reply,
    Result,
    Said,
    Trimmed,
    size,
    trimmed,
)
from ralph.agents.builtin.model import Model
from ralph.agents.prices import context_window
from ralph.agents.seam import Stage
from ralph.errors import AgentFailed
from ralph.journal.events import Notice
from ralph.text import clip

UNKNOWN_WINDOW = 128_000
# Each shortening forfeits the cache, so one must leave room for many more turns.
_AFTER_TRIMMING, _AFTER_SUMMARY = 0.7, 0.5
_WORTHWHILE = 0.1


@dataclass(frozen=True)
class Compactor:
    conversation: Conversation
    model: Model
    stage: Stage
    ask: Callable[[str, str], Awaitable[Reply]]
    """Takes a system prompt and a message."""

    async def make_room(self) -> None:
        """Before each call to the model."""
        conversation, settings = self.conversation, self.stage.settings
        if not settings.auto_compact or len(conversation.messages) < 3:
            return
        limit = self._window * min(settings.compaction_threshold, 100) / 100
        if conversation.tokens < limit:
            return
        recent = self._recent(limit * _AFTER_SUMMARY * CHARACTERS_PER_TOKEN)
        results = sum(isinstance(message, Result) for message in recent)
        if conversation.tokens * self._left_by_trimming(results) <= limit * _AFTER_TRIMMING:
            self._trim(results)
        else:
            await self._summarise(len(recent), self._window)

    async def recover(self) -> None:
        """After the provider has said that the conversation is too long, whatever its window was thought to be."""
        conversation, usual = self.conversation, Trimmed().kept
        if self._left_by_trimming(usual) <= 1 - _WORTHWHILE:
            return self._trim(usual)
        recent = self._recent(size(conversation.messages) * _AFTER_SUMMARY)
        if self._left_by_trimming(0) <= _AFTER_SUMMARY:
            return self._trim(0)
        window = min(self._window, max(conversation.tokens, 2000))
        if not (self.stage.settings.auto_compact and await self._summarise(len(recent), window)):
            self._trim(usual)

    @property
    def _window(self) -> int:
        return (
            self.stage.settings.context_window or context_window(self.model.name, self.model.vendor) or UNKNOWN_WINDOW
        )

    def _left_by_trimming(self, kept: int) -> float:
        messages = self.conversation.messages
        return size(trimmed(messages, kept)) / max(size(messages), 1)

    def _trim(self, kept: int) -> None:
        if self._left_by_trimming(kept) < 1:
            self.stage.record(Notice("Dropped old tool output from the conversation, to make room."))
        self.conversation.add(Trimmed(kept))

    def _recent(self, room: float) -> list[Message]:
        """The last turns, or as many as fit in `room` characters. A turn starts at a reply, and so has its results."""
        messages = self.conversation.messages
        starts = [at for at, message in enumerate(messages) if isinstance(message, Reply)]
        starts = starts[-self.stage.settings.keep_recent_turns :] or [0]
        return messages[next((at for at in starts if size(messages[at:]) <= room), starts[-1]) :]

    async def _summarise(self, kept: int, window: int) -> bool:
        conversation, render = self.conversation, self.stage.prompts.render
        older = conversation.messages[: len(conversation.messages) - kept]
        opening = conversation.opening.text if conversation.opening in older and conversation.opening else ""
        opening = clip(opening, window * CHARACTERS_PER_TOKEN // 5)
        if not any(isinstance(message, Reply) for message in older):
            return False
        if size(older) - len(opening) < size(conversation.messages) * _WORTHWHILE:
            return False
        reply = await self.ask(render("compaction/summarise"), clip("\n\n".join(transcript(older)), window * 2))
        if reply.stop != "done" or not reply.text.strip():
            raise AgentFailed("The model gave no usable summary of the conversation, which is kept as it was.")
        conversation.add(Compacted(render("compaction/summary", summary=reply.text, task=opening), kept))
        self.stage.record(Notice("Summarised the earlier conversation, to make room. The full history is kept."))
        return True


def transcript(messages: Sequence[Message], longest_output: int = 2000) -> Iterator[str]:
    for message in messages:
        match message:
            case Said():
                yield f"User: {message.text}"
            case Result():
                yield f"{'Error' if message.failed else 'Result'}: {clip(message.text, longest_output)}"
            case Reply():
                yield from [f"Agent: {message.text}"] if message.text.strip() else []
                yield from (f"Call: {call.name} {clip(str(call.arguments), longest_output)}" for call in message.calls)
