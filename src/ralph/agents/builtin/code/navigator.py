"""What a pass has learnt about the code. Nothing is imported or started until a tool needs it."""

from contextlib import AsyncExitStack
from typing import TYPE_CHECKING, Self

from ralph.agents.builtin.code.languages import SERVER_ALIASES, SERVERS, grammar_of
from ralph.agents.seam import Stage

if TYPE_CHECKING:
    from ralph.agents.builtin.code.index import SymbolIndex
    from ralph.agents.builtin.code.server import LanguageServer


class Navigator:
    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self._index: SymbolIndex | None = None
        self._servers: dict[str, LanguageServer] = {}
        self._running = AsyncExitStack()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        await self._running.aclose()

    @property
    def index(self) -> "SymbolIndex":
        from ralph.agents.builtin.code.index import SymbolIndex

        self._index = self._index or SymbolIndex(self._stage)
        return self._index

    def server_for(self, path: str) -> "LanguageServer | None":
        grammar = grammar_of(path)
        name = grammar.server if grammar else None
        if not name or name not in (SERVER_ALIASES.get(each, each) for each in self._stage.settings.lsp):
            return None
        if name not in self._servers:
            from ralph.agents.builtin.code.server import LanguageServer

            self._servers[name] = LanguageServer(SERVERS[name], self._stage)
            self._running.push_async_callback(self._servers[name].stop)
        return self._servers[name]

    def files_changed(self) -> None:
        if self._index:
            self._index.files_changed()
        for server in self._servers.values():
            server.stale = True
