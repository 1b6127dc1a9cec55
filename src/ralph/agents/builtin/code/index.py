"""A lazy index of symbols. Only the files that mention a name are parsed, and again only when they change."""

import asyncio
import os
from collections.abc import Sequence

from ralph.agents.builtin.code.grep import grep
from ralph.agents.builtin.code.languages import grammar_of
from ralph.agents.builtin.code.symbols import Symbol, parse
from ralph.agents.seam import Stage
from ralph.errors import ToolError
from ralph.workspace.files import read_inside

MOST_FILES = 5000
LARGEST_FILE = 2_000_000


class SymbolIndex:
    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self._mentions: dict[tuple[str, str], list[str]] = {}
        """By lower-case text and folder."""
        self._parsed: dict[str, tuple[tuple[int, ...], list[Symbol]]] = {}

    def files_changed(self) -> None:
        self._mentions.clear()

    async def containing(self, text: str, folder: str = ".") -> list[Symbol]:
        """The symbols whose full names hold `text` in any case, exact matches first."""
        wanted = text.strip().lower().replace("::", ".")
        if not (last := wanted.rpartition(".")[2]):
            raise ToolError("Give a symbol's name, or part of it.")
        known = next((paths for (part, at), paths in self._mentions.items() if at == folder and part in last), None)
        # A miss is searched again, as an editor or a background process may have added the symbol.
        found = await asyncio.to_thread(self._matching, known, wanted, last) if known else []
        if not found:
            self._mentions[last, folder] = paths = await self._search(last, folder)
            found = await asyncio.to_thread(self._matching, paths, wanted, last)
        return sorted(found, key=lambda symbol: (symbol.name.lower() != last, symbol.path, symbol.line))

    async def named(self, name: str, folder: str = ".") -> list[Symbol]:
        """`name` may be qualified, as in `Class.method`."""
        dotted = "." + name.strip().replace("::", ".")
        return [symbol for symbol in await self.containing(name, folder) if f".{symbol.full_name}".endswith(dotted)]

    async def _search(self, text: str, folder: str) -> list[str]:
        paths = await grep(self._stage, ["-l", "-i", "-F"], text, folder, MOST_FILES)
        if len(paths) > MOST_FILES:
            raise ToolError(f"Over {MOST_FILES:,} files mention that. Give a longer name, or a folder as `path`.")
        return [path for path in paths if grammar_of(path)]

    def _matching(self, paths: Sequence[str], wanted: str, last: str) -> list[Symbol]:
        symbols = (symbol for path in paths for symbol in self._symbols(path))
        return [symbol for symbol in symbols if last in symbol.name.lower() and wanted in symbol.full_name.lower()]

    def _symbols(self, path: str) -> list[Symbol]:
        try:
            status = os.stat(f"{self._stage.root}/{path}")
        except OSError:
            return []
        stamp = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        if path not in self._parsed or self._parsed[path][0] != stamp:
            source = read_inside(self._stage.root, path, LARGEST_FILE) if status.st_size <= LARGEST_FILE else None
            grammar = grammar_of(path)
            self._parsed[path] = stamp, list(parse(path, source, grammar)) if source and grammar else []
        return self._parsed[path][1]
