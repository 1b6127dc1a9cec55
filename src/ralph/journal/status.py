"""`status.json`: a run at a glance, for commands that should not read its whole journal."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING

from ralph import storage

if TYPE_CHECKING:
    from ralph.journal.events import Event

FILE = "status.json"


@dataclass
class Status:
    state: str = "new"
    """`new`, `running`, or the label of the last outcome."""
    reason: str = ""
    next: str = ""
    task: str = ""
    iteration: int = 0
    findings: int = 0
    open_tasks: int = 0
    tasks: int = 0
    circuit: str = "closed"
    cost: float | None = 0.0
    """Of all the run's commands."""
    clean_tree: str | None = None
    calls_limit: int = 0
    waits_until: float = 0.0
    pid: int = 0
    updated: float = 0.0

    @classmethod
    def load(cls, folder: Path) -> "Status":
        record = storage.load(folder / FILE) or {}
        return cls(**{field.name: record[field.name] for field in fields(cls) if field.name in record})

    def save(self, folder: Path) -> None:
        storage.save(folder / FILE, vars(self))

    def apply(self, event: "Event") -> None:
        from ralph.journal import events as e

        self.updated = event.ts
        match event:
            case e.Started():
                self.state, self.reason, self.next, self.clean_tree, self.pid = "running", "", "", None, event.pid
                self.calls_limit, self.waits_until = event.calls_limit, 0.0
            case e.TaskStarted():
                self.task = event.title
            case e.IterationStarted() | e.PassStarted():
                self.iteration = event.iteration
            case e.ModelCalled(usage=usage):
                self.cost = None if self.cost is None or usage.cost is None else self.cost + usage.cost
            case e.Reviewed():
                self.findings = len(event.findings)
            case e.Waiting():
                self.waits_until = event.until
            case e.Tallied():
                self.open_tasks, self.tasks = event.open, event.total
            case e.CircuitChanged():
                self.circuit = event.state
            case e.Ended():
                self.state, self.reason, self.next = event.label, event.reason, event.next
                self.clean_tree = event.tree
