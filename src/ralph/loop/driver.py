"""Running the graph on its checkpoints, and answering its interrupts."""

import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.types import Command
from langsmith import tracing_context

from ralph.errors import UsageError
from ralph.loop.gate import Decision, Gate, Headless, Question
from ralph.loop.graph import State, build
from ralph.loop.run import Run
from ralph.workspace import diffs

FILE = "checkpoints-v1.sqlite"
# The iteration cap ends the loop, not LangGraph's count of steps.
_CONFIG: RunnableConfig = {"configurable": {"thread_id": "run"}, "recursion_limit": sys.maxsize}
# Only the latest checkpoint is ever resumed, and a long run would otherwise keep megabytes of them.
_PRUNING = """
PRAGMA synchronous = OFF;
CREATE TRIGGER IF NOT EXISTS prune AFTER INSERT ON checkpoints BEGIN
    DELETE FROM checkpoints WHERE checkpoint_id < NEW.parent_checkpoint_id;
    DELETE FROM writes WHERE checkpoint_id < NEW.parent_checkpoint_id;
END;
"""


async def drive(run: Run, gate: Gate, decision: Decision | None, *, resume: bool) -> Question | None:
    """Returns when all work is done, or with the question that the gate left open."""
    async with _checkpoints(run.folder / FILE, keep=resume) as checkpoints:
        graph = build().compile(checkpointer=checkpoints)
        pending = (await graph.aget_state(_CONFIG)).next if resume else ()
        step: Any = None if pending else State(next="pick", iteration=0, steps=0)
        # A user's LangSmith variables would otherwise send every step there.
        with tracing_context(enabled=False):
            while "__interrupt__" in await graph.ainvoke(step, _CONFIG, context=run, durability="sync"):
                question = _question(run)
                decision = decision or await gate.decide(question)
                if not isinstance(gate, Headless):
                    run.workspace.forget()
                if not decision:
                    return question
                check_decision(run, decision)
                step, decision = Command(resume=vars(decision)), None
    return None


@asynccontextmanager
async def _checkpoints(path: Path, *, keep: bool) -> AsyncIterator[AsyncSqliteSaver]:
    for file in () if keep else path.parent.glob(path.name + "*"):
        file.unlink()
    async with AsyncSqliteSaver.from_conn_string(str(path)) as saver:
        await saver.setup()
        await saver.conn.executescript(_PRUNING)
        yield saver


def _question(run: Run) -> Question:
    history, review = run.history, run.history.review
    assert review

    def diff() -> str:
        change = diffs.diff(run.workspace.git, review.base, review.tree)
        return change.patch + "".join(f"{file.path}: too large to show; use `git diff`\n" for file in change.omitted)

    disputes = tuple(history.disputes.values())
    iteration = max(history.iterations_used, 1)
    return Question(
        iteration, run.settings.max_iterations, tuple(history.open_findings), history.ignored, disputes, diff
    )


def check_decision(run: Run, decision: Decision) -> None:
    known = {finding.id for finding in (*run.history.open_findings, *run.history.ignored)}
    if unknown := {*decision.ignore, *decision.unignore} - known:
        raise UsageError(f"The decision names no finding with {min(unknown)!r}. Use the `id` of one in the question.")
