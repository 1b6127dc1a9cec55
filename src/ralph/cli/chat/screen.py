"""A task on the terminal: the model's text as it comes, a line for each call, and below them a spinner."""

import difflib
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from rich.console import Group, RenderableType
from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

from ralph.agents.builtin.oversight import Action
from ralph.agents.builtin.tools.meta import ENDINGS
from ralph.assistant.assistant import Assistant, TaskResult
from ralph.cli import collector
from ralph.cli.chat.markdown import Prose, Stream
from ralph.cli.console import can_redraw, plain_console, show
from ralph.cli.narration import changed, narrate, next_command, spent, verdict
from ralph.journal import events as e
from ralph.journal.audit import subject
from ralph.journal.log import diffstat
from ralph.outcome import Outcome
from ralph.secrets import Secrets
from ralph.text import count, one_line, printable

_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}


class Screen:
    """A listener. With `quiet`, for `--json`, it writes to standard error."""

    def __init__(self, *, quiet: bool = False) -> None:
        self.console = plain_console(stderr=quiet)
        self._drawn = can_redraw(self.console)
        self._stream, self._spinner = Stream(), Spinner("dots", style="dim")
        self._live: Live | None = None
        self._said: list[str] = []
        """The model's last reply, as it came."""
        self._mid_reply = self._after_prose = False

    def __call__(self, event: e.Event) -> None:
        if isinstance(event, e.TextStreamed):
            self._said = self._said if self._mid_reply else []
            self._said.append(event.text)
            self._mid_reply = True
            return self._prose(self._stream.add(event.text))
        self._flush()
        match event:
            case e.ModelCalled():
                collector.started()
            case e.ToolStarted():
                self._spinner.update(text=_call(event.tool, event.input, "dim"))
            case e.ToolCalled():
                self._spinner.text = Text()
                if event.status != "ok":
                    self.print(
                        _call(event.tool, event.input, "yellow").append(
                            f"  {one_line(event.reason or event.status)}", "dim"
                        )
                    )
                elif event.tool not in (*ENDINGS, "ask_user"):
                    self.print(_call(event.tool, event.input, "cyan"))
            case _:
                self.print(*narrate(event))

    def _flush(self) -> None:
        self._mid_reply = False
        self._prose(self._stream.finish())

    def _prose(self, text: str) -> None:
        if text.strip():
            self.print(*([] if self._after_prose else [Text()]))
            self.print(Prose(text) if self._drawn else Text(printable(Secrets().redact(text)).rstrip()), Text())
            self._after_prose = True

    def print(self, *lines: RenderableType) -> None:
        for line in lines:
            self._after_prose = False
            show(self.console, line, soft_wrap=isinstance(line, Text) and not self._live)

    def note(self, text: str, style: str = "dim") -> None:
        self.print(Text(printable(Secrets().redact(text)), style))

    def diff(self, action: Action) -> None:
        old, new = (Secrets().redact(text).splitlines() for text in (action.old, action.new))
        lines = list(difflib.unified_diff(old, new, action.subject, action.subject, lineterm=""))[2:]
        styled = [Text(printable(line), _DIFF_STYLES.get(line[:1], "")) for line in lines]
        self.print(Text("\n").join(styled) if styled else Text("No line changes.", "dim"))

    @contextmanager
    def working(self) -> Iterator[None]:
        self._said = []
        self._spinner.text = Text()
        self._start()
        try:
            yield
        finally:
            self._flush()
            self._stop()

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Gives the terminal to a prompt."""
        was_live = bool(self._live)
        self._stop()
        yield
        if was_live:
            self._start()

    def _start(self) -> None:
        if self._drawn:
            self._live = Live(
                Group(self._stream, self._spinner), console=self.console, transient=True, refresh_per_second=8
            )
            self._live.start()

    def _stop(self) -> None:
        live, self._live = self._live, None
        with suppress(OSError):
            live.stop() if live else None

    def opening(self, assistant: Assistant) -> None:
        session = assistant.session
        resumed = f", resumed after {count(session.turns, 'turn')}" if session.turns else ""
        self.print(
            Text.assemble((printable(str(assistant.place.root)), "bold"), printable(f": {assistant.description}"))
        )
        self.note(f"Session {session.id}{resumed}.{' This is a dry run.' if assistant.consent.dry_run else ''}")
        for warning in assistant.place.resolved.warnings:
            self.note(warning, "yellow")

    def ending(self, result: TaskResult, *, hint: bool) -> None:
        # What was streamed is not shown again; a summary given in a call was not streamed.
        self._prose(result.answer.strip().removesuffix(Secrets().redact("".join(self._said)).strip()))
        self.print(verdict(result.outcome, result.reason, result.label, gap=""), *changed(result.changes))
        self.note(f"{diffstat(result.changes)}; {spent(result.model_calls, result.usage)}")
        if hint and result.outcome is not Outcome.CLEAN:
            self.print(next_command(result.next))


def _call(tool: str, arguments: dict[str, object], style: str) -> Text:
    return Text.assemble((f"  {one_line(tool)} ", style), one_line(subject(arguments), 100))
