"""`--notify`: the desktop, and the user's webhook. Neither can hold up or fail the run."""

import json
import subprocess
import sys
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from html import escape
from http.client import HTTPException
from typing import Self

from ralph.errors import UsageError
from ralph.journal import events as e
from ralph.text import duration, one_line
from ralph.workspace.programs import find_installed

_SECONDS, _LONG_WAIT = 10, 60
# The words are arguments, never part of the script.
_APPLESCRIPT = ("on run argv", "display notification (item 2 of argv) with title (item 1 of argv)", "end run")


class Notifier:
    def __init__(self, project: str, webhook: str | None) -> None:
        if webhook and not webhook.startswith(("https://", "http://")):
            raise UsageError("The setting webhook must begin with https:// or http://.")
        self._project, self._webhook = one_line(project, 60), webhook
        self._sender = ThreadPoolExecutor(1)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._sender.shutdown()

    def __call__(self, event: e.Event) -> None:
        if text := _words(event):
            self._sender.submit(self._send, event, one_line(text, 500))

    def _send(self, event: e.Event, text: str) -> None:
        title = f"Ralph: {self._project}"
        if not _desktop(title, text) and sys.stderr.isatty():
            print("\a", end="", file=sys.stderr, flush=True)
        if self._webhook:
            outcome = {"outcome": event.label, "exit_code": event.outcome} if isinstance(event, e.Ended) else {}
            # Chat services read <…> in `text` as links and mentions.
            words = escape(f"{title}: {text}", quote=False)
            self._post(self._webhook, {"text": words, "event": event.type, "project": self._project, **outcome})

    def _post(self, address: str, body: dict[str, object]) -> None:
        try:
            request = urllib.request.Request(address, json.dumps(body).encode(), {"Content-Type": "application/json"})
            urllib.request.urlopen(request, timeout=_SECONDS).close()
        except (OSError, ValueError, HTTPException) as error:
            # The address is often the secret itself, so it is not shown.
            self._webhook, why = None, getattr(error, "reason", type(error).__name__)
            print(f"ralph: The webhook failed ({one_line(str(why))}), and gets nothing more.", file=sys.stderr)


def _words(event: e.Event) -> str | None:
    match event:
        case e.TaskDone():
            return f"Done: {event.title}"
        case e.Waiting() if event.until - event.ts >= _LONG_WAIT:
            return f"{event.reason} Waiting {duration(event.until - event.ts)}."
        case e.Ended():
            return f"{event.label.capitalize()}. {event.reason}"
    return None


def _desktop(title: str, text: str) -> bool:
    argv = ["notify-send", "--", title, escape(text, quote=False)]
    if sys.platform == "darwin":
        argv = ["osascript", *(word for line in _APPLESCRIPT for word in ("-e", line)), title, text]
    with suppress(OSError, subprocess.SubprocessError):
        if program := find_installed(argv[0]):
            done = subprocess.run([program, *argv[1:]], stdin=subprocess.DEVNULL, capture_output=True, timeout=_SECONDS)
            return not done.returncode
    return False
