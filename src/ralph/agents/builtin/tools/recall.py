"""The project's memory."""

from ralph.agents.builtin.memory import Memory
from ralph.agents.builtin.oversight import Action
from ralph.agents.builtin.tools.tool import Toolbox, tool
from ralph.errors import Denied, ToolError
from ralph.text import one_line


@tool()
async def remember(box: Toolbox, key: str, value: str) -> str:
    """Keep a lasting fact about this project for later sessions. An empty value forgets it."""
    if not (name := one_line(key, 100)):
        raise ToolError("A fact needs a key.")
    if box.stage.workspace.secrets.find(f"{key} {value}"):
        raise Denied("That holds what looks like a real key. Remember where it is kept instead.")
    await box.begin(Action("remember", name, new=value))
    Memory(box.stage.workspace.repository).remember(name, value.strip())
    return "Kept." if value.strip() else "Forgotten."


@tool(only_reads=True)
async def recall(box: Toolbox, query: str = "") -> str:
    """Search the facts and the summaries of earlier tasks. An empty query gives all."""
    known, words = Memory(box.stage.workspace.repository).read(), query.lower().split()
    lines = [*(f"{key}: {value}" for key, value in known.facts.items()), *map(str, known.episodes)]
    found = [line for line in lines if not words or any(word in line.lower() for word in words)]
    return "\n".join(found) or "Nothing is remembered of that."
