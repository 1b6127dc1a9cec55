"""`--live` and `--verbose`."""

from collections.abc import Callable
from contextlib import suppress

from ralph.journal import events as e
from ralph.journal.audit import subject
from ralph.secrets import Secrets
from ralph.text import count, dollars, one_line, printable

Show = Callable[[str], None]


class Streaming:
    """A line at a time: a key that arrives in two pieces is recognised only when it is whole."""

    def __init__(self, show: Show, arguments: bool) -> None:
        self._show, self._arguments = show, arguments
        self._secrets = Secrets()
        self._unfinished: dict[str, str] = {}

    def __call__(self, event: e.Event) -> None:
        if isinstance(event, e.TextStreamed):
            *lines, self._unfinished[event.role] = (self._unfinished.get(event.role, "") + event.text).split("\n")
            for line in lines:
                self._say(line)
        elif isinstance(event, e.ModelCalled | e.ToolStarted | e.PassEnded) and self._unfinished.get(event.role):
            self._say(self._unfinished.pop(event.role))
        if isinstance(event, e.ToolStarted):
            self._say(one_line(f"→ {event.tool} {subject(event.input) if self._arguments else ''}"))

    def _say(self, line: str) -> None:
        with suppress(OSError):
            self._show(f"  │ {printable(self._secrets.redact(line))}")


class Verbose:
    def __init__(self, show: Show) -> None:
        self._show = show

    def __call__(self, event: e.Event) -> None:
        if line := detail(event):
            with suppress(OSError):
                self._show(f"  · {line}")


def detail(event: e.Event) -> str | None:
    """Without a tool's arguments, which may hold what should not be in a log."""
    match event:
        case e.StepStarted():
            return f"step {event.step}"
        case e.Tallied():
            return f"{event.open:,} of {count(event.total, 'task')} open"
        case e.PassStarted():
            return one_line(f"{event.seat} starts: {event.agent}")
        case e.ModelCalled(usage=usage):
            tokens = f"{count(usage.tokens, 'token')}, {usage.cache_read:,} from the cache"
            return one_line(f"{event.role} called {event.model}: {tokens}, {dollars(usage.cost)}")
        case e.ToolCalled():
            return one_line(f"{event.role} used {event.tool}: {event.status}, {event.seconds:.1f} s")
    return None
