"""A batch on the terminal: a line for each request that ends, and below them a live table of the others."""

import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Self

from rich import table as rich
from rich.console import Group
from rich.live import Live
from rich.text import Text

from ralph.cli.console import can_redraw, plain_console, show
from ralph.cli.narration import colour
from ralph.compose.batch.rows import Row, Tally
from ralph.journal import events as e
from ralph.outcome import Outcome
from ralph.text import count, dollars, duration, one_line, printable


class Table:
    """With `quiet`, for `--json`, it writes to standard error."""

    def __init__(self, *, quiet: bool = False) -> None:
        self.tally: Tally | None = None
        self._console = plain_console(stderr=quiet)
        self._live = ExitStack()
        self._began = time.monotonic()
        self._width = 0
        self._told: set[str] = set()
        self._waiting_until = 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        with suppress(OSError):
            self._live.close()

    def __call__(self, event: e.Event) -> None:
        match event:
            case e.PassStarted():
                self._once(f"Agent: {event.agent}", "dim")
            case e.Waiting():
                self._once(f"Waiting: {event.reason}", "yellow")
                self._waiting_until = max(self._waiting_until, event.until)

    def _once(self, line: str, style: str) -> None:
        """Every request would say it."""
        if line not in self._told:
            self._told.add(line)
            self._print(Text(one_line(line, 400), style))

    def start(self, tally: Tally) -> None:
        self.tally, self._width = tally, min(max(len(row.name) for row in tally.rows), 40)
        if can_redraw(self._console):
            self._live.enter_context(Live(self, console=self._console, transient=True, refresh_per_second=2))

    def end(self, row: Row) -> None:
        said = "" if row.outcome is Outcome.CLEAN and not row.pull_request else row.pull_request or row.reason
        ending = (f"{printable(row.state):<12}", colour(row.outcome))
        self._print(
            Text.assemble(
                f"{row.name:<{self._width}}  ", ending, f"{dollars(row.usage.cost):>8}  {one_line(said, 600)}".rstrip()
            )
        )
        for notice in row.notices:
            self._print(Text(f"  {one_line(notice, 1000)}", "yellow"))

    def tell(self, line: str) -> None:
        self._print(Text(printable(line), "yellow"))

    def finish(self, page: Path, *, elsewhere: bool) -> None:
        assert self.tally
        if left := [row for row in self.tally.rows if row.outcome is None]:
            fate = "with the workers. --cancel stops that" if elsewhere else "interrupted. Nothing is lost"
            self._print(Text(f"{count(len(left), 'request')} {fate}."))
        self._print(
            Text.assemble("\n", (printable(self.tally.summary), f"bold {colour(self.tally.outcome)}"), self._spent())
        )
        self._print(Text(printable(f"Report: {page}"), "dim"))
        following = "sandbox list" if self.tally.outcome is Outcome.CLEAN else "the same command, for what is left"
        self._print(Text(f"Next: {following}"))

    def __rich__(self) -> Group:
        assert self.tally
        rows = sorted((row for row in self.tally.rows if row.outcome is None), key=lambda row: row.state == "queued")
        table = rich.Table(box=None, pad_edge=False, header_style="dim")
        for title in ("REQUEST", "STATE", "ITERATION", "FINDINGS", "COST"):
            table.add_column(title, justify="left" if title in ("REQUEST", "STATE") else "right", no_wrap=True)
        for row in rows[: max(self._console.height - 4, 1)]:
            cells = (row.name, row.state, row.iteration or "", row.findings or "", dollars(row.usage.cost))
            table.add_row(
                *(Text(one_line(str(cell), 40)) for cell in cells), style="dim" if row.state == "queued" else ""
            )
        left = self._waiting_until - time.time()
        waiting = f"; waiting {duration(left)}" if left > 0 else ""
        return Group(table, Text(printable(self.tally.summary + self._spent() + waiting), "bold", no_wrap=True))

    def _spent(self) -> str:
        assert self.tally
        calls, elapsed = count(self.tally.model_calls, "model call"), duration(time.monotonic() - self._began)
        return f"; {calls}, {dollars(self.tally.usage.cost)}, {elapsed}"

    def _print(self, line: Text) -> None:
        show(self._console, line, soft_wrap=True)
