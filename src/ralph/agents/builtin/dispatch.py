"""Giving each of a reply's calls its result, exactly once."""

import asyncio
import time
from dataclasses import replace
from itertools import groupby

from ralph.agents.builtin.conversation import Began, Call, Conversation, Reply, Result
from ralph.agents.builtin.oversight import Skipped
from ralph.agents.builtin.tools.meta import ENDINGS, UNANSWERED
from ralph.agents.builtin.tools.tool import Toolbox
from ralph.agents.calls import shortened
from ralph.agents.seam import Answer
from ralph.errors import Denied, ToolError
from ralph.journal.events import ToolCalled, ToolStarted
from ralph.storage import is_disk_full

INTERRUPTED = "This call was interrupted and may have run in part or in full. Check before you repeat it."
NOT_RUN = "Not run: the pass ended first."
CUT_OFF = "Not run: your reply hit the output limit. Do the work in smaller calls."


def abandon_calls(conversation: Conversation) -> None:
    """Before something new is said: providers refuse a call without a result."""
    for call in conversation.unanswered:
        conversation.add(Result(call.id, INTERRUPTED if call.id in conversation.began else NOT_RUN, failed=True))


async def answer_calls(conversation: Conversation, box: Toolbox) -> None:
    """Reads that follow each other run at the same time; all else runs in order, and endings last."""
    assert conversation.reply
    calls = sorted(conversation.unanswered, key=lambda call: call.name in ENDINGS)
    if conversation.reply.stop == "cut":
        for call in calls:
            conversation.add(Result(call.id, CUT_OFF, failed=True))
        return
    for reads, group in groupby(calls, key=lambda call: bool((tool := box.find(call.name)) and tool.only_reads)):
        for batch in [list(group)] if reads else [[call] for call in group]:
            for result, event in await asyncio.gather(*(_answer(call, conversation, box) for call in batch)):
                conversation.add(result)
                box.stage.record(event)


async def _answer(call: Call, conversation: Conversation, box: Toolbox) -> tuple[Result, ToolCalled]:
    began, secrets = time.monotonic(), box.stage.workspace.secrets
    event = ToolCalled(box.brief.id, box.brief.role, call.name, shortened(call.arguments, secrets))
    box.stage.record(ToolStarted(event.role, event.tool, event.input))
    if call.id in conversation.began:
        return Result(call.id, INTERRUPTED, failed=True), replace(event, status="interrupted")
    try:
        text = await _run(call, conversation, box)
    except ToolError as error:
        text = str(error)
        reason = secrets.redact(text).rpartition("\n")[2][:300]
        event = replace(event, status="denied" if isinstance(error, Denied) else "error", reason=reason)
    box.stage.watch.alive()
    result = Result(call.id, secrets.redact_own(text), failed=event.status != "ok")
    return result, replace(event, seconds=time.monotonic() - began)


async def _run(call: Call, conversation: Conversation, box: Toolbox) -> str:
    if not (tool := box.find(call.name) or ENDINGS.get(call.name)):
        raise ToolError(f"There is no tool {call.name} in your role. You have {', '.join(t.name for t in box.tools)}.")
    if call.name == "declare_done" and any(result.failed for result in conversation.results.values()):
        raise ToolError("Not accepted, because another call in this reply failed. Deal with that first.")
    arguments = tool.validate(call.arguments)
    begin = box.on_begin if tool.repeatable else lambda: conversation.add(Began(call.id))
    try:
        return await tool.function(replace(box, call_id=call.id, on_begin=begin), **arguments)
    except Skipped as skipped:
        return str(skipped)
    except OSError as error:
        if is_disk_full(error):
            raise
        raise ToolError(f"{arguments.get('path', error.filename)}: {error.strerror}.") from error
    finally:
        if not tool.only_reads:
            box.navigator.files_changed()


def declared_end(reply: Reply, conversation: Conversation) -> Answer | None:
    accepted = {call.name: call.arguments for call in reply.calls if not conversation.results[call.id].failed}
    if asked := [c for c in reply.calls if c.name == "ask_user" and conversation.results[c.id].text == UNANSWERED]:
        return Answer(reply.text, "question", "\n".join(call.arguments["question"] for call in asked))
    if "declare_failed" in accepted:
        return Answer(reply.text, "blocked", str(accepted["declare_failed"]["reason"]))
    if "declare_done" in accepted:
        return Answer(f"{accepted['declare_done'].get('summary') or ''}\n\n{reply.text}".strip())
    return None
