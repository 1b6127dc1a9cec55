"""Ending a pass, asking the user, and handing work to a sub-agent."""

from dataclasses import replace
from typing import Literal

from ralph.agents.builtin.tools.tool import Toolbox, tool
from ralph.errors import ToolError


@tool()
async def declare_done(box: Toolbox, summary: str = "") -> str:
    """End your turn with your final answer. Send it together with your last calls: it counts only if they succeed."""
    return "Noted."


@tool()
async def declare_failed(box: Toolbox, reason: str) -> str:
    """Stop, because the work cannot be done without the user."""
    return "Noted."


@tool()
async def ask_user(box: Toolbox, question: str) -> str:
    """Ask the user something that you cannot find out or decide yourself."""
    answer = await box.overseer.answer(question)
    return UNANSWERED if answer is None else f"The user says: {answer}"


UNANSWERED = "The user is away. Their answer will follow."
ENDINGS = {ending.name: ending for ending in (declare_done, declare_failed)}


@tool()
async def delegate(box: Toolbox, role: Literal["implementer", "tester", "verifier"], task: str) -> str:
    """Have a sub-agent do a task and report. It sees the files and `task`, and nothing of this conversation."""
    system = box.stage.prompts.render(f"subagents/{role}", instructions=box.brief.instructions)
    access: Literal["read", "write"] = "read" if role == "verifier" else "write"
    brief = replace(box.brief, role=role, system=system, message=task, followup=None, access=access, delegates=False)
    answer = await box.delegate(brief, box.call_id)
    if answer.status != "finished":
        raise ToolError(f"The {role} could not finish: {answer.reason}")
    return answer.text
