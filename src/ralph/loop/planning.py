"""Drafting a plan from an idea: one pass of an agent that only reads."""

import asyncio
import re
from dataclasses import replace
from pathlib import Path
from uuid import uuid4

from ralph.config.settings import Settings
from ralph.errors import AgentFailed, UsageError
from ralph.journal.history import Thread
from ralph.loop.api import Loop
from ralph.loop.excerpts import layout
from ralph.loop.interrupts import run_sync
from ralph.loop.passes import Pass, Words, run_pass
from ralph.text import one_line
from ralph.work import shelf
from ralph.work.checklist import Checklist
from ralph.work.request import Request


def draft_plan(idea: str, path: str, repo: Path, settings: Settings) -> int:
    """Writes a checklist to `path`, and returns the number of its tasks."""
    answer = run_sync(_ask(idea, repo, settings)).strip()
    fenced = re.fullmatch(r"(?s)(`{3,})(?:markdown|md)?\n(.*)\n\1", answer)
    plan = (fenced[2] if fenced else answer).encode(errors="replace") + b"\n"
    try:
        tasks = Checklist("The draft").parse(plan)
    except UsageError as error:
        raise AgentFailed(f"{error} The agent said: {one_line(answer, 500)}") from error
    shelf.write(repo, path, plan)
    return len(tasks)


async def _ask(idea: str, repo: Path, settings: Settings) -> str:
    loop = Loop(".", settings=settings.with_(no_check=True), repo=repo, work=Request(idea, name="draft"))
    async with loop.open() as run:
        files = await asyncio.to_thread(layout, run.workspace.git, await run.workspace.current())

        async def words(thread: Thread | None) -> Words:
            system = run.prompts.render("work/planner", instructions=run.developer.instructions)
            return Words(system, run.prompts.render("briefs/plan_from", idea=idea, outline=files.outline))

        seat, id = replace(run.developer, name="planner", role="planner"), uuid4().hex
        ended = await run_pass(run, Pass(id, seat, id, words, access="read"))
    if ended.status != "finished":
        raise AgentFailed(f"No plan was drafted. {one_line(ended.reason, 1000)}")
    return ended.text
