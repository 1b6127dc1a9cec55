"""The append-only record of a run, and the authority after a crash."""

import json
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import TypeVar

from pydantic import TypeAdapter

from ralph.journal import steps  # noqa: F401  (defining an event is what lets it be read)
from ralph.journal.events import EVENTS, Event, PassEnded
from ralph.journal.history import History
from ralph.secrets import Secrets
from ralph.storage import Lines, Record

VERSION = 1
FILE = "journal.jsonl"

Listener = Callable[[Event], None]
E = TypeVar("E", bound=Event)


@cache
def _adapter(kind: str) -> TypeAdapter[Event]:
    return TypeAdapter(EVENTS[kind])


def _decode(record: Record) -> Event:
    return _adapter(record["type"]).validate_python(record)


def read_events(folder: Path) -> Iterator[Event]:
    """The events of the run stored in `folder`."""
    return (_decode(record) for record in Lines(folder / FILE, VERSION) if record["type"] in EVENTS)


class Tail:
    """Reads a journal that another process is writing."""

    def __init__(self, folder: Path) -> None:
        self._lines = Lines(folder / FILE, VERSION)
        self._offset = 0

    def __iter__(self) -> Iterator[Event]:
        """The events since the last time."""
        for offset, record in self._lines.since(self._offset):
            self._offset = offset
            if record["type"] in EVENTS:
                yield _decode(record)


class Journal:
    """`views` get every stored event, past and future. `listeners` get only what happens from now on."""

    def __init__(self, folder: Path, views: Iterable[Listener] = (), listeners: Iterable[Listener] = ()) -> None:
        self.history = History()
        self.listeners = list(listeners)
        self._views = [self.history.apply, *views]
        self._lines = Lines(folder / FILE, VERSION)
        self._secrets = Secrets()
        for event in read_events(folder):
            for view in self._views:
                view(event)

    def record(self, event: E) -> E:
        """Returns the event as it will be read back: with keys redacted."""
        text = self._secrets.redact(json.dumps({"type": event.type, **vars(event)}, default=vars, ensure_ascii=False))
        record = json.loads(text.encode(errors="replace"))
        safe = _decode(record)
        assert isinstance(safe, type(event))
        if event.stored:
            self._lines.append(record, durable=isinstance(event, PassEnded))
        for notify in (*(self._views if event.stored else ()), *self.listeners):
            notify(safe)
        return safe
