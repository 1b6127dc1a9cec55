"""Symbols, definitions and references: from a language server if one is on, and otherwise from the index and search."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal
from urllib.parse import unquote, urlsplit

from ralph.agents.builtin.code.grep import grep
from ralph.agents.builtin.tools.files import PAGE_CHARACTERS, lines_of, read
from ralph.agents.builtin.tools.search import MOST_MATCHES, listed
from ralph.agents.builtin.tools.tool import Toolbox, tool
from ralph.errors import ToolError
from ralph.text import clip, fence
from ralph.workspace.files import inside, read_inside

if TYPE_CHECKING:
    from ralph.agents.builtin.code.symbols import Symbol

_MOST_BODIES = 5
_IDENTIFIER = re.compile(r"[\w$]+")


@tool(only_reads=True)
async def find_symbol(box: Toolbox, query: str, path: str = ".") -> str:
    """Find the functions, types and other definitions whose names contain `query`, in any case."""
    symbols = await box.navigator.index.containing(query, str(inside(box.stage.root, path)))
    more = [f"[And {len(symbols) - MOST_MATCHES:,} more.]"] if len(symbols) > MOST_MATCHES else []
    return "\n".join([*map(str, symbols[:MOST_MATCHES]), *more]) or "No match."


@tool(only_reads=True)
async def read_symbol(box: Toolbox, name: str, path: str = ".") -> str:
    """Read the source of a definition. `name` may be Class.method."""
    if not (symbols := await box.navigator.index.named(name, str(inside(box.stage.root, path)))):
        raise ToolError(f"No definition of {name} was found. Try find_symbol or search_codebase.")
    bodies = [_source(box, symbol, symbol.last) for symbol in symbols[:_MOST_BODIES]]
    return clip("\n\n".join([*bodies, *map(str, symbols[_MOST_BODIES:MOST_MATCHES])]), PAGE_CHARACTERS)


def _source(box: Toolbox, symbol: "Symbol", last: int) -> str:
    lines = lines_of(read(box.stage.root, symbol.path))[symbol.first - 1 : min(last, symbol.last)]
    return f"{symbol}\n" + fence("\n".join(lines))


@dataclass(frozen=True)
class _Place:
    path: str
    line: int
    offset: int
    """In UTF-16 units, as language servers count."""
    name: str


def _place(box: Toolbox, path: str, line: int, name: str, column: int) -> _Place:
    lines = lines_of(read(box.stage.root, path))
    if not 1 <= line <= len(lines):
        raise ToolError(f"{path} has lines 1-{len(lines)}.")
    text, wanted = lines[line - 1], _IDENTIFIER.findall(name)[-1:]
    words = [word for word in _IDENTIFIER.finditer(text) if [word[0]] == wanted or (column and not wanted)]
    if not words:
        raise ToolError(f"Give the `name` or `column` of a symbol on line {line}, which is: {text[:300]}")
    word = next((word for word in words if word.end() >= column), words[-1])
    offset = len(text[: word.start()].encode("utf-16-le", "replace")) // 2
    return _Place(str(inside(box.stage.root, path)), line, offset, word[0])


async def _ask_server(
    box: Toolbox, method: Literal["definition", "references", "hover"], at: _Place
) -> tuple[Any, str]:
    """Its answer if there is one, and otherwise a line that says why what follows is less exact."""
    if not (server := box.navigator.server_for(at.path)):
        return None, ""
    from ralph.agents.builtin.code.server import Unavailable

    try:
        answer = await server.ask(method, at.path, at.line - 1, at.offset)
    except Unavailable as error:
        return None, f"[{error}, so this is by name.]\n"
    return answer, "[The language server found nothing, so this is by name.]\n"


def _locations(root: Path, answer: Any) -> Iterator[str]:
    files: dict[Path, list[str]] = {}
    for location in answer[: MOST_MATCHES + 1] if isinstance(answer, list) else [answer]:
        path, line = Path(unquote(urlsplit(location["uri"]).path)), location["range"]["start"]["line"]
        if path not in files:
            files[path] = lines_of((read_inside(root, path, 5_000_000) or b"").decode(errors="replace"))
        text = "".join(files[path][line : line + 1]).strip()
        yield f"{path.relative_to(root) if path.is_relative_to(root) else path}:{line + 1}: {text}"


async def _mentions(box: Toolbox, name: str) -> str:
    return listed(await grep(box.stage, ["-w", "-F"], name, ".", MOST_MATCHES))


@tool(only_reads=True)
async def go_to_definition(box: Toolbox, path: str, line: int, name: str = "", column: int = 0) -> str:
    """Find where the symbol on a line is defined. Give its `name` or its `column`."""
    at = _place(box, path, line, name, column)
    answer, note = await _ask_server(box, "definition", at)
    if answer:
        return listed(list(_locations(box.stage.root, answer)))
    symbols = await box.navigator.index.named(at.name)
    return note + (
        listed(list(map(str, symbols))) if symbols else "No definition; mentions:\n" + await _mentions(box, at.name)
    )


@tool(only_reads=True)
async def find_references(box: Toolbox, path: str, line: int, name: str = "", column: int = 0) -> str:
    """Find the uses of the symbol on a line."""
    at = _place(box, path, line, name, column)
    answer, note = await _ask_server(box, "references", at)
    return listed(list(_locations(box.stage.root, answer))) if answer else note + await _mentions(box, at.name)


@tool(only_reads=True)
async def hover(box: Toolbox, path: str, line: int, name: str = "", column: int = 0) -> str:
    """Get the type and documentation of the symbol on a line."""
    at = _place(box, path, line, name, column)
    answer, note = await _ask_server(box, "hover", at)
    contents = answer["contents"] if answer else []
    parts = contents if isinstance(contents, list) else [contents]
    if text := "\n".join(part["value"] if isinstance(part, dict) else part for part in parts).strip():
        return clip(text, 8000)
    starts = [_source(box, each, each.line + 5) for each in (await box.navigator.index.named(at.name))[:_MOST_BODIES]]
    return note + (clip("\n\n".join(starts), 8000) or await _mentions(box, at.name))
