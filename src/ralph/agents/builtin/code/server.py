"""A language server. It can run the project's own code, such as build scripts, so it runs in the confinement."""

import asyncio
import logging
import os
import threading
from collections.abc import Awaitable, Sequence
from contextlib import AsyncExitStack
from typing import Any, TypeVar

from pygls.client import JsonRPCClient
from pygls.exceptions import JsonRpcException
from pygls.io_ import run_async
from pygls.protocol import JsonRPCNotification, JsonRPCRequestMessage, JsonRPCResponseMessage, default_converter

from ralph.agents.builtin.code.languages import grammar_of
from ralph.agents.seam import Stage
from ralph.journal.events import Notice
from ralph.text import one_line
from ralph.workspace.files import read_inside
from ralph.workspace.isolation import Command
from ralph.workspace.process import CANNOT_START, Finished

T = TypeVar("T")
PATIENCE = 30
"""Seconds, for starting and for each answer."""
_WARM_UP = 2
_LARGEST_FILE = 5_000_000
_CREATED, _CHANGED, _DELETED = 1, 2, 3
_CAPABILITIES = {"window": {"workDoneProgress": True}, "textDocument": {"hover": {"contentFormat": ["markdown"]}}}
# Otherwise rust-analyzer builds the project, and typescript-language-server answers from one file at first.
_OPTIONS = {"checkOnSave": False, "tsserver": {"useSyntaxServer": "never"}}
logging.getLogger("pygls").addHandler(logging.NullHandler())


class Unavailable(Exception):
    """The server gave no answer."""


def _plain_json() -> Any:
    """Untyped, because lsprotocol's types reject what real servers send, such as pylsp's capabilities."""
    converter = default_converter()  # type: ignore[no-untyped-call]
    converter.register_structure_hook(JsonRPCResponseMessage, lambda data, kind: kind(**{"result": None, **data}))
    for message in (JsonRPCRequestMessage, JsonRPCNotification):
        converter.register_structure_hook(message, lambda data, kind: kind(**{"params": None, **data}))
    return converter


class LanguageServer:
    def __init__(self, argv: Sequence[str], stage: Stage) -> None:
        self.stale = False
        """Files may have changed since it was last told."""
        self._argv, self._stage = argv, stage
        self._client = JsonRPCClient(converter_factory=_plain_json)
        self._protocol = self._client.protocol
        self._turn = asyncio.Lock()
        self._cleanup = AsyncExitStack()
        self._process: asyncio.Task[Finished] | None = None
        self._broken = self._tree = ""
        self._open: dict[str, tuple[int, str]] = {}
        self._busy: set[object] = set()
        self._warm_at = 0.0

    async def stop(self) -> None:
        await self._cleanup.aclose()

    def _uri(self, path: str) -> str:
        return (self._stage.root / path).as_uri()

    async def ask(self, method: str, path: str, line: int, character: int) -> Any:
        """Positions count from 0."""
        params: dict[str, object] = {
            "textDocument": {"uri": self._uri(path)},
            "position": {"line": line, "character": character},
        }
        params |= {"context": {"includeDeclaration": True}} if method == "references" else {}
        async with self._turn:
            if not self._process:
                await self._start()
            if self._broken:
                raise Unavailable(self._broken)
            await self._report_changes()
            for each in {*self._open, path}:
                self._show(each)
            return await self._while_running(self._when_ready(f"textDocument/{method}", params))

    async def _when_ready(self, method: str, params: object) -> Any:
        """A server that is still reading the project answers with nothing, with an error, or with half of it."""
        now = asyncio.get_running_loop().time
        while True:
            settled = not self._busy and now() > self._warm_at
            try:
                answer = await self._protocol.send_request_async(method, params)
            except JsonRpcException:
                if settled:
                    raise
                answer = None
            if settled or (answer and not self._busy):
                return answer
            await asyncio.sleep(0.2)

    async def _while_running(self, work: Awaitable[T]) -> T:
        assert self._process
        name, waited = self._argv[0], asyncio.ensure_future(work)
        try:
            await asyncio.wait([waited, self._process], timeout=PATIENCE, return_when=asyncio.FIRST_COMPLETED)
            if waited.done():
                return waited.result()
        except JsonRpcException as error:
            raise Unavailable(f"{name} failed: {one_line(str(error))}") from error
        finally:
            waited.cancel()
        if not self._process.done():
            raise Unavailable(f"{name} gave no answer in {PATIENCE} seconds")
        ended = self._process.result()
        self._broken = f"{name} is not installed" if ended.status == CANNOT_START else f"{name} exited"
        raise Unavailable(self._broken)

    async def _start(self) -> None:
        root, self._tree = self._stage.root, await self._stage.workspace.snapshot()
        await self._connect()
        hello: dict[str, object] = {"processId": None, "capabilities": _CAPABILITIES, "initializationOptions": _OPTIONS}
        hello |= {"rootUri": root.as_uri(), "workspaceFolders": [{"uri": root.as_uri(), "name": root.name}]}
        try:
            await self._while_running(self._protocol.send_request_async("initialize", hello))
        except Unavailable as error:
            self._broken = str(error)
            self._stage.record(Notice(f"{error}, so navigation uses search instead."))
            return
        self._protocol.notify("initialized", {})
        self._warm_at = asyncio.get_running_loop().time() + _WARM_UP

    async def _connect(self) -> None:
        loop, reader, protocol = asyncio.get_running_loop(), asyncio.StreamReader(), self._protocol
        self._client.feature("window/workDoneProgress/create")(lambda params: self._busy.add(params["token"]))
        self._client.feature("$/progress")(lambda params: self._progress(params))
        theirs, ours = os.pipe()
        self._cleanup.callback(os.close, theirs)
        pipe, _ = await loop.connect_write_pipe(asyncio.Protocol, open(ours, "wb"))  # noqa: SIM115
        self._cleanup.callback(pipe.abort)
        protocol.set_writer(pipe)
        caches = self._stage.shell.box.temporary
        env = {"XDG_CACHE_HOME": str(caches / "cache"), "CARGO_TARGET_DIR": str(caches / "target")}
        command = Command(self._argv, timeout=365 * 86400, stdin=theirs, env=env)
        self._process = asyncio.create_task(self._stage.shell.run(command, reader.feed_data))
        for task in (self._process, asyncio.create_task(run_async(threading.Event(), reader, protocol))):
            self._cleanup.push_async_callback(asyncio.wait, [task])
            self._cleanup.callback(task.cancel)

    def _progress(self, params: Any) -> None:
        ended = params["value"].get("kind") == "end"
        (self._busy.discard if ended else self._busy.add)(params["token"])

    async def _report_changes(self) -> None:
        if self.stale:
            workspace, before = self._stage.workspace, self._tree
            self.stale, self._tree = False, await workspace.snapshot()
            kinds, changes = {"A": _CREATED, "D": _DELETED}, await workspace.changes(before, self._tree)
            events = [{"uri": self._uri(each.path), "type": kinds.get(each.status, _CHANGED)} for each in changes]
            self._protocol.notify("workspace/didChangeWatchedFiles", {"changes": events})

    def _show(self, path: str) -> None:
        """Once a file is open, the server believes only what it is sent of it."""
        data, grammar = read_inside(self._stage.root, path, _LARGEST_FILE), grammar_of(path)
        text = None if data is None else data.decode("utf-8-sig", "replace")
        version, shown = self._open.pop(path, (0, None))
        if shown is not None and shown != text:
            self._protocol.notify("textDocument/didClose", {"textDocument": {"uri": self._uri(path)}})
        if text is not None and grammar:
            self._open[path] = version + 1, text
            if shown != text:
                document = {"uri": self._uri(path), "languageId": grammar.id, "version": version + 1, "text": text}
                self._protocol.notify("textDocument/didOpen", {"textDocument": document})
