"""Finding files and text. All of these leave out what git ignores."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import PurePath

from ralph.agents.builtin.code.grep import LONGEST_LINE, grep, list_files
from ralph.agents.builtin.code.languages import grammar_of
from ralph.agents.builtin.tools.files import PAGE_CHARACTERS
from ralph.agents.builtin.tools.tool import Toolbox, tool
from ralph.errors import ToolError
from ralph.text import count, fence
from ralph.workspace.files import inside, read_inside
from ralph.workspace.listing import outline

MOST_MATCHES = 200
_MANIFESTS = {
    "Cargo.toml": "Rust", "go.mod": "Go", "pyproject.toml": "Python", "setup.py": "Python", "package.json": "Node",
    "pom.xml": "Maven", "build.gradle": "Gradle", "build.gradle.kts": "Gradle", "Gemfile": "Ruby",
    "CMakeLists.txt": "CMake", "Makefile": "Make",
}  # fmt: skip
_ENTRY_POINTS = ("main", "lib", "index", "app", "cli", "__main__")
_GLOB_PARTS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]", "{": "(?:", "}": ")"}


async def _files_under(box: Toolbox, path: str) -> tuple[str, list[str]]:
    folder = str(inside(box.stage.root, path))
    if not (files := await list_files(box.stage, folder)):
        raise ToolError(f"There are no files under {path}, other than any that git ignores.")
    return folder, files


@tool(only_reads=True)
async def list_dir(box: Toolbox, path: str = ".") -> str:
    """List the files under a folder."""
    folder, files = await _files_under(box, path)
    return outline([name.removeprefix(folder + "/") for name in files], 8000)


@tool(only_reads=True)
async def search_codebase(box: Toolbox, pattern: str, path: str = ".") -> str:
    """Find lines that match a regular expression."""
    return listed(await grep(box.stage, [], pattern, str(inside(box.stage.root, path)), MOST_MATCHES))


def listed(lines: Sequence[str]) -> str:
    """Lines that each start with a path. They are put in order, which ripgrep's threads do not keep."""
    ordered = sorted(lines[:MOST_MATCHES], key=lambda line: line.partition(":")[0])
    shown = [line if len(line) < LONGEST_LINE else line[:LONGEST_LINE] + "…" for line in ordered]
    more = ["[There are more. Narrow the pattern or the path.]"] if len(lines) > MOST_MATCHES else []
    return "\n".join([*shown, *more]) or "No match."


@tool(only_reads=True)
async def load_files(box: Toolbox, pattern: str) -> str:
    """Read all the files that match a glob, such as src/**/*.rs."""
    wanted = _glob(pattern.removeprefix(f"{box.stage.root}/").removeprefix("./"))
    if not (paths := list(filter(wanted.fullmatch, await list_files(box.stage)))):
        raise ToolError(f"No file matches {pattern}, other than any that git ignores.")
    parts, left_out, room = [], [], PAGE_CHARACTERS
    for number, path in enumerate(paths):
        text = _text(box, path, room + 1) if number < MOST_MATCHES else None
        if text is None or len(text.encode()) > room:
            left_out.append(path)
        else:
            parts.append(f"# {path}\n{fence(text)}")
            room -= len(text.encode())
    rest = f"[Not shown, being binary or past the limit:\n{outline(left_out, 2000)}]" if left_out else ""
    return "\n\n".join([*parts, rest]).strip()


def _glob(pattern: str) -> re.Pattern[str]:
    parts = _GLOB_PARTS | ({",": "|"} if "{" in pattern else {})
    if pattern.count("*") > 8:
        raise ToolError("A glob can have 8 stars at most.")
    try:
        return re.compile("".join(parts.get(each, re.escape(each)) for each in re.findall(r"\*\*/?|.", pattern)))
    except re.error as error:
        raise ToolError(f"{pattern} is not a glob.") from error


def _text(box: Toolbox, path: str, limit: int) -> str | None:
    data = read_inside(box.stage.root, path, limit)
    return None if data is None or b"\0" in data else data.decode(errors="replace")


@tool(only_reads=True)
async def explain_code(box: Toolbox, path: str = ".") -> str:
    """Get an overview of a project or folder: its kind, its files, and the start of the main ones."""
    _, files = await _files_under(box, path)
    shallow = sorted(files, key=lambda name: name.count("/"))[:2000]
    manifests = [name for name in shallow if PurePath(name).name in _MANIFESTS][:3]
    sources = sorted(filter(grammar_of, shallow), key=lambda name: PurePath(name).stem.lower() not in _ENTRY_POINTS)
    readme = [name for name in shallow if PurePath(name).stem.lower() == "readme"][:1]
    languages = Counter(grammar.id for grammar in map(grammar_of, files) if grammar)
    kinds = ", ".join(dict.fromkeys(_MANIFESTS[PurePath(name).name] for name in manifests)) or "unknown"
    previews = [f"# {name}\n{fence(_text(box, name, 1200) or '')}" for name in (*readme, *manifests, *sources[:5])]
    sizes = ", ".join(f"{language} ({count(number, 'file')})" for language, number in languages.most_common())
    return "\n\n".join([f"Kind: {kinds}. Languages: {sizes or 'none known'}.", outline(files, 4000), *previews])
