"""What the assistant is told with a task."""

import asyncio
from dataclasses import dataclass

from ralph.agents.builtin.memory import Memory
from ralph.agents.builtin.tools.sets import ASSISTANT
from ralph.agents.builtin.tools.web import service
from ralph.agents.seam import Brief
from ralph.assistant.keeper import Keeper
from ralph.assistant.place import Place
from ralph.assistant.sessions import CONVERSATION
from ralph.config.prompts import Prompts
from ralph.loop.excerpts import excerpts, layout

_EPISODES, _CHANGES = 3, 40


@dataclass(frozen=True)
class Task:
    text: str
    context: str = ""


async def brief_for(task: Task, place: Place, keeper: Keeper, prompts: Prompts) -> Brief:
    session, workspace = keeper.session, keeper.workspace
    git, tree = workspace.git, await workspace.current()
    head = await asyncio.to_thread(git.resolve, "HEAD", "tree")
    uncommitted = await workspace.changes(head, tree) if head else []
    since = await workspace.changes(session.seen, tree) if session.seen else []
    message = prompts.render(
        "briefs/task",
        task=task.text,
        context=task.context,
        within=place.within,
        outline=(await asyncio.to_thread(layout, git, tree)).outline,
        files=await asyncio.to_thread(excerpts, git, tree, task.text),
        branch=head and await asyncio.to_thread(git.branch),
        changes=uncommitted[:_CHANGES],
        episodes=Memory(place.repository).read().episodes[-_EPISODES:],
    )
    followup = prompts.render("briefs/task_again", task=task.text, context=task.context, changes=since[:_CHANGES])
    instructions = place.project.instructions
    system = prompts.render("assistant", instructions=instructions, web=bool(service(place.settings)))
    message, followup = map(workspace.secrets.redact_own, (message, followup))
    return Brief(session.brief, ASSISTANT, system, message, CONVERSATION, followup, instructions=instructions)
