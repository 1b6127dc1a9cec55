"""Folding the request and its documents into one better request."""

import re

from ralph.compose.definition import Step
from ralph.compose.dialogue import Dialogue, briefing
from ralph.compose.sitting import Sitting
from ralph.config.settings import Settings
from ralph.journal.events import PassEnded
from ralph.journal.steps import DocumentWritten
from ralph.loop.run import Run
from ralph.text import digest
from ralph.workspace import documents

FILE = "improved-feature-request.md"
_CHANGES = re.compile(r"(?im)^(?:#{1,6} |\*\*)What changed:?\**:?[ \t]*$")


def split_changes(answer: str) -> tuple[str, str]:
    """The new request, and the list of what was added, clarified and cut."""
    *_, last = None, *_CHANGES.finditer(answer)
    return (answer[: last.start()].strip(), answer[last.end() :].strip()) if last else (answer.strip(), "")


async def distil(run: Run, sitting: Sitting, topic: str | None = None, *, from_impl: bool = False) -> tuple[str, str]:
    """Without a topic, the same input is paid for once."""

    async def missing(ended: PassEnded) -> str | None:
        return None if split_changes(ended.text)[0] else "The new request is missing. Give the whole answer again."

    system = run.prompts.render("writers/distill", from_impl=from_impl)
    message = await briefing(run, note=sitting.note, change=from_impl)
    topic = topic or f"distill-{digest(system, message, run.settings.agent, run.settings.model)}"
    dialogue = Dialogue("distiller", topic, system, message, "none", missing, assumes=True)
    return split_changes((await dialogue.hold(run, sitting)).text)


async def perform(step: Step, settings: Settings, sitting: Sitting) -> str:
    async with sitting.open(settings) as run:
        request, changes = await distil(run, sitting, sitting.position.topic(step.name))
        path = documents.keep(run.workspace, run.folder, FILE, request, replaces=documents.names(run.folder))
        run.record(DocumentWritten(FILE, str(path)))
    return f"Wrote {path.name}.\n{changes}".strip()
