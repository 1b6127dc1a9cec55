"""A run at a glance, from its status and the latest events of its journal."""

import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from rich.console import Group, RenderableType
from rich.live import Live
from rich.rule import Rule
from rich.table import Table
from rich.text import Text

from ralph.cli.console import plain_console
from ralph.cli.narration import narrate
from ralph.cli.run.live import detail
from ralph.journal import events as e
from ralph.journal.journal import Tail
from ralph.journal.ledger import Ledger
from ralph.journal.status import Status
from ralph.text import count, dollars, duration, one_line
from ralph.work.runs import current_status
from ralph.workspace.repository import Repository

_EVENTS, _SECONDS = 200, 0.5
_STYLES = {"running": "cyan", "clean": "green", "complete": "green"}


def show(repository: Repository, folder: Callable[[], Path | None], *, follow: bool) -> None:
    console = plain_console()
    if not follow:
        console.print(_frame(repository, folder(), console.height))
        return
    with suppress(KeyboardInterrupt), Live(console=console, screen=True, auto_refresh=False) as live:
        while True:
            live.update(_frame(repository, folder(), console.height), refresh=True)
            time.sleep(_SECONDS)


def _frame(repository: Repository, folder: Path | None, height: int) -> RenderableType:
    if not folder:
        return Text("No run has started yet.", "dim")
    status, table = current_status(folder), Table.grid(padding=(0, 2))
    table.add_column(style="dim")
    table.add_column()
    for label, words in _facts(status, Ledger(repository.state)):
        table.add_row(label, Text(one_line(words, 300)))
    name = repository.main.name if folder.name.startswith("@") else folder.name
    title = Text.assemble((one_line(name), "bold"), "  ", (status.state, _STYLES.get(status.state, "yellow")))
    lines = [line for event in _recent(folder) for line in _lines(event)][-max(height - table.row_count - 6, 3) :]
    return Group(title, table, Rule(style="dim"), Text("\n", no_wrap=True, overflow="ellipsis").join(lines))


def _facts(status: Status, ledger: Ledger) -> Iterator[tuple[str, str]]:
    passes, tokens = ledger.used()
    yield "Task", status.task or "none"
    if status.tasks:
        yield "Done", f"{status.tasks - status.open_tasks:,} of {count(status.tasks, 'task')}"
    yield "Iteration", f"{status.iteration:,}"
    limit = f" of {status.calls_limit:,}" if status.calls_limit else ""
    yield "This hour", f"{passes:,}{limit} passes, {count(tokens, 'token')}"
    yield "Circuit", status.circuit
    yield "Findings", f"{status.findings:,}"
    yield "Cost", dollars(status.cost)
    if status.reason:
        yield "Ended", status.reason


def _lines(event: e.Event) -> Iterator[Text]:
    if isinstance(event, e.Waiting):
        left = event.until - time.time()
        yield Text(f"  {one_line(event.reason)}" + (f" {duration(left)} to go." if left > 0 else ""), "yellow")
    elif isinstance(event, e.ToolCalled):
        yield Text(f"  {detail(event)}", "dim")
    else:
        yield from narrate(event)


@lru_cache(maxsize=8)
def _follow(folder: Path) -> tuple[Tail, deque[e.Event]]:
    return Tail(folder), deque(maxlen=_EVENTS)


def _recent(folder: Path) -> deque[e.Event]:
    tail, events = _follow(folder)
    events.extend(tail)
    return events
