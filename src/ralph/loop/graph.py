"""The loop.

pick ─► develop ─► commit ─► check ─► judge ─► review ─► gate ─► done
 ▲         │          │        │        │                 │        │
 └─────────┴──────────┴────────┴────────┴─────────────────┴────────┘
"""

from collections.abc import Awaitable, Callable
from typing import Any, TypedDict

from langgraph.graph import END, START, StateGraph
from langgraph.runtime import Runtime

from ralph.errors import Stop
from ralph.journal.events import StepStarted
from ralph.loop.nodes.check import check
from ralph.loop.nodes.commit import commit
from ralph.loop.nodes.develop import develop
from ralph.loop.nodes.done import done
from ralph.loop.nodes.gate import gate
from ralph.loop.nodes.judge import judge
from ralph.loop.nodes.pick import pick
from ralph.loop.nodes.review import review
from ralph.loop.run import Run
from ralph.outcome import Outcome

# The cap counts iterations, so this is what ends a cycle that begins none.
_MOST_STEPS = 100

Node = Callable[[Run], Awaitable[str]]

# Going back to `commit` means that the files changed while no pass was running.
EDGES: dict[Node, tuple[str, ...]] = {
    pick: ("develop", "commit", "end"),
    develop: ("commit", "pick"),
    commit: ("check", "pick"),
    check: ("judge", "pick", "commit"),
    judge: ("review", "done", "pick"),
    review: ("gate", "commit"),
    gate: ("done", "pick", "gate"),
    done: ("pick", "commit"),
}


class State(TypedDict):
    """Only the position. Findings and counters are in the journal, so that there is one authority."""

    next: str
    iteration: int
    steps: int
    """Within this iteration, not counting those that wait for the user."""


def build() -> StateGraph[State, Run, State, State]:
    graph = StateGraph(State, context_schema=Run)
    graph.add_edge(START, "pick")
    for node, targets in EDGES.items():
        graph.add_node(node.__name__, _step(node))
        graph.add_conditional_edges(node.__name__, _next, {name: END if name == "end" else name for name in targets})
    return graph


async def _next(state: State) -> str:
    return state["next"]


def _step(node: Node) -> Any:
    async def step(state: State, runtime: Runtime[Run]) -> State:
        run = runtime.context
        run.record(StepStarted(node.__name__, run.history.iterations_used))
        following = await node(run)
        run.publish()
        steps = state["steps"] + (node is not gate) if state["iteration"] == run.history.iteration else 0
        if steps > _MOST_STEPS:
            raise Stop(Outcome.GUARD, f"The loop went round {_MOST_STEPS} times within one iteration.")
        return {"next": following, "iteration": run.history.iteration, "steps": steps}

    return step
