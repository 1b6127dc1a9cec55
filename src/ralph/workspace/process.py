"""The process runner. Every child that could run something an agent wrote is started here."""

import asyncio
import marshal
import os
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile
from typing import Self

from ralph.workspace.isolation import MARKER, Box, Command, Isolation, Launch

CANNOT_START = 127
# Imported, since a script is compiled anew at every start.
_START = "import sys; sys.path.append(sys.argv[1]); import supervisor; supervisor.main()"
_SUPERVISOR = [sys.executable, "-I", "-S", "-c", _START, str(Path(__file__).parent)]
_HEAD, _TAIL, _CHUNK = 8_000, 16_000, 1 << 20

Sink = Callable[[bytes], object]


@dataclass(frozen=True)
class Finished:
    status: int
    """Negative for a signal."""
    output: str
    """The head and the tail of what was not sent to a sink."""
    timed_out: bool
    seconds: float
    omitted: int = 0
    """Bytes left out of the middle of `output`."""

    @property
    def ok(self) -> bool:
        return self.status == 0 and not self.timed_out


class _Ends:
    """The head and the tail of a stream of any length."""

    def __init__(self) -> None:
        self.head = self.tail = b""
        self.omitted = 0

    def add(self, chunk: bytes) -> None:
        room = _HEAD - len(self.head)
        self.head, rest = self.head + chunk[:room], self.tail + chunk[room:]
        self.omitted += max(0, len(rest) - _TAIL)
        self.tail = rest[-_TAIL:]

    def text(self) -> str:
        gap = f"\n[… {self.omitted:,} bytes left out …]\n".encode() if self.omitted else b""
        return (self.head + gap + self.tail).decode(errors="replace")


class _Child:
    """A supervisor, with the pipes of its command."""

    def __init__(
        self, launch: Launch, command: Command, box: Box, sinks: list[Sink], on_output: Callable[[], object]
    ) -> None:
        self._on_output = on_output
        self._loop = asyncio.get_running_loop()
        self._sinks: dict[int, Sink] = {}
        self.status: asyncio.Future[int] = self._loop.create_future()
        self.gone = asyncio.Event()
        self._lifeline, theirs = socket.socketpair()
        with theirs, ExitStack() as stack:
            outputs = [self._pipe(sink, stack) for sink in sinks]
            self._process = subprocess.Popen(
                [*_SUPERVISOR, str(theirs.fileno())],
                cwd=command.cwd or box.root,
                env={MARKER: box.marker, **{k: v for k, v in os.environ.items() if k.startswith(("LD_", "DYLD_"))}},
                stdin=_stdin(command.stdin, stack),
                stdout=outputs[0],
                stderr=outputs[-1],
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        job = {"argv": [*launch.argv], "env": {**launch.env}, "rules": launch.rules, "cleanup": [*launch.cleanup]}
        data = marshal.dumps(job)
        self._lifeline.sendall(b"%d\n%s" % (len(data), data))
        self._loop.add_reader(self._lifeline, self._hear)

    def _pipe(self, sink: Sink, stack: ExitStack) -> int:
        ours, theirs = os.pipe()
        stack.callback(os.close, theirs)
        os.set_blocking(ours, False)
        self._sinks[ours] = sink
        self._loop.add_reader(ours, self._read, ours)
        return theirs

    def _read(self, pipe: int) -> None:
        try:
            chunk = os.read(pipe, _CHUNK)
        except BlockingIOError:
            return
        if not chunk:
            self._close(pipe)
        # What a background process writes later is read and dropped, so that it does not block.
        elif not self.status.done():
            try:
                self._on_output()
                self._sinks[pipe](chunk)
            except Exception as error:
                self.status.set_exception(error)

    def _close(self, pipe: int) -> None:
        self._loop.remove_reader(pipe)
        del self._sinks[pipe]
        os.close(pipe)

    def _hear(self) -> None:
        said = b""
        with suppress(OSError):
            said = self._lifeline.recv(64)
        for pipe in list(self._sinks):
            self._read(pipe)
        if not self.status.done():
            self.status.set_result(int(said) if said else CANNOT_START)
        if not said:
            for pipe in list(self._sinks):
                self._close(pipe)
            self._loop.remove_reader(self._lifeline)
            self._lifeline.close()
            self._process.wait()
            self.gone.set()

    async def end(self) -> None:
        with suppress(OSError):
            self._lifeline.shutdown(socket.SHUT_WR)
        await self.gone.wait()


def _stdin(source: bytes | int, stack: ExitStack) -> int:
    if isinstance(source, int) or not source:
        return source or subprocess.DEVNULL
    file = stack.enter_context(TemporaryFile())  # noqa: SIM115
    file.write(source)
    file.seek(0)
    return file.fileno()


class Shell:
    """Runs commands. What they leave running, such as a dev server, lives until the `async with` block ends."""

    def __init__(self, isolation: Isolation, box: Box) -> None:
        self.isolation = isolation
        self.box = box
        self._children: list[_Child] = []

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        await asyncio.gather(*(child.end() for child in self._children))

    async def run(
        self, command: Command, stdout: Sink | None = None, on_output: Callable[[], object] = lambda: None
    ) -> Finished:
        """`stdout` gets that stream as it comes; if it raises, the command is ended and the error passed on."""
        began, kept = time.monotonic(), _Ends()
        launch = await self.isolation.launch(command, self.box)
        child = _Child(launch, command, self.box, [stdout, kept.add] if stdout else [kept.add], on_output)
        self._children = [*(other for other in self._children if not other.gone.is_set()), child]
        try:
            finished, _ = await asyncio.wait([child.status], timeout=command.timeout)
        finally:
            if not child.status.done() or child.status.exception():
                await child.end()
        return Finished(child.status.result(), kept.text(), not finished, time.monotonic() - began, kept.omitted)
