"""A run on the terminal: a line for each thing that happened, and below them the live line."""

import asyncio
import os
import sys
import termios
import time
import tty
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Self

from rich.console import RenderableType
from rich.live import Live
from rich.text import Text

from ralph.cli import collector
from ralph.cli.console import can_redraw, plain_console, show
from ralph.cli.narration import narrate
from ralph.journal import events as e
from ralph.journal.audit import subject
from ralph.journal.steps import StepBegan, StepEnded
from ralph.text import dollars, duration, one_line

_PHASES = {"develop": "dev", "review": "rev", "check": "check", "commit": "commit"}
_BAR = 10


class LiveLine:
    def __init__(self) -> None:
        self.auto_advance: bool | None = None
        """None if there is no gate to skip."""
        self._began = time.monotonic()
        self._phase, self._iteration, self._cap = "start", 0, 1
        self._doing, self._waiting_until = "", 0.0
        self._usage = e.Usage()

    def __call__(self, event: e.Event) -> None:
        match event:
            case e.Started():
                self._phase, self._iteration, self._cap = "start", 0, event.max_iterations
            case StepBegan():
                self._phase, self._iteration, self._cap, self._doing = event.name, event.number, event.of, ""
            case e.StepStarted(step=step) if step in _PHASES:
                self._phase, self._iteration, self._doing = _PHASES[step], max(event.iteration, 1), ""
            case e.ToolStarted():
                self._doing = one_line(f"{event.tool} {subject(event.input)}")
            case e.ModelCalled():
                self._usage += event.usage
            case e.Waiting():
                self._waiting_until = event.until

    def __rich__(self) -> Text:
        filled, left = round(_BAR * self._iteration / self._cap), self._waiting_until - time.time()
        line = Text(no_wrap=True, overflow="ellipsis")
        line.append(f"{self._phase} {self._iteration}/{self._cap}", "bold")
        line.append(f"  [{'█' * filled}{'░' * (_BAR - filled)}]")
        line.append(f"  elapsed {duration(time.monotonic() - self._began)}  {dollars(self._usage.cost)}")
        if self.auto_advance is not None:
            line.append(f"  a: auto {'on' if self.auto_advance else 'off'}", "green" if self.auto_advance else "dim")
        return line.append(f"  waiting {duration(left)}" if left > 0 else f"  {self._doing}", "dim")


class Display:
    """A listener. With `quiet`, for `--json`, it writes to standard error."""

    def __init__(self, *, quiet: bool = False, keys: bool = False) -> None:
        self.console = plain_console(stderr=quiet, soft_wrap=True)
        self.line = LiveLine()
        self.line.auto_advance = False if keys else None
        self._live, self._preparing = ExitStack(), ExitStack()

    def __enter__(self) -> Self:
        # Installing packages and trying the tests on the base can take minutes, and come before any event.
        if can_redraw(self.console):
            self._preparing.enter_context(self.console.status(Text("Preparing", "dim"), spinner_style="dim"))
        return self

    def __exit__(self, *error: object) -> None:
        self._stop()

    def __call__(self, event: e.Event) -> None:
        self._preparing.close()
        self.line(event)
        self.print(narrate(event))
        if isinstance(event, e.ModelCalled):
            collector.started()
        elif isinstance(event, e.Started | StepBegan):
            self._start()
        elif isinstance(event, e.Ended | StepEnded):
            self._stop()

    def print(self, lines: Iterable[RenderableType]) -> None:
        for line in lines:
            show(self.console, line)

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Gives the terminal to a prompt."""
        self._stop()
        yield
        self._start()

    def _start(self) -> None:
        self._stop()
        if can_redraw(self.console):
            self._live.enter_context(Live(self.line, console=self.console, transient=True, refresh_per_second=8))
            if self.line.auto_advance is not None:
                self._live.enter_context(self._keys())

    def _stop(self) -> None:
        with suppress(OSError, termios.error):
            self._preparing.close()
            self._live.close()

    @contextmanager
    def _keys(self) -> Iterator[None]:
        terminal, loop = sys.stdin.fileno(), asyncio.get_running_loop()
        mode = termios.tcgetattr(terminal)

        def read() -> None:
            typed = b""
            with suppress(OSError):
                typed = os.read(terminal, 1024)
            if not typed:
                loop.remove_reader(terminal)
            self.line.auto_advance = self.line.auto_advance != bool(typed.lower().count(b"a") % 2)

        tty.setcbreak(terminal, termios.TCSANOW)
        loop.add_reader(terminal, read)
        try:
            yield
        finally:
            if not loop.is_closed():
                loop.remove_reader(terminal)
            termios.tcsetattr(terminal, termios.TCSANOW, mode)
