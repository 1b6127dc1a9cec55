"""Reading and changing files. An edit keeps every byte that it does not replace."""

import difflib
import os
import re
import stat
from dataclasses import replace
from pathlib import Path

from ralph.agents.builtin.oversight import Action
from ralph.agents.builtin.tools.tool import Toolbox, tool
from ralph.errors import Denied, ToolError
from ralph.text import count
from ralph.workspace.checks import matches
from ralph.workspace.files import inside, open_inside, remove_inside, replace_inside

MAX_FILE_BYTES = 50_000_000
PAGE_CHARACTERS = 60_000
_LONGEST_LINE = 5000


def read(root: Path, path: str) -> str:
    """Bytes that are not UTF-8 survive a round trip through this text."""
    with open_inside(root, path) as file:
        if os.fstat(file.fileno()).st_size > MAX_FILE_BYTES:
            raise ToolError(f"{path} is over {MAX_FILE_BYTES:,} bytes. Use a command such as grep or sed on it.")
        return file.read().decode(errors="surrogateescape")


def lines_of(text: str) -> list[str]:
    return text.removeprefix("\ufeff").replace("\r\n", "\n").removesuffix("\n").split("\n")


@tool(only_reads=True)
async def read_file(box: Toolbox, path: str, offset: int = 1, limit: int = 0) -> str:
    """Read a text file, or `limit` lines of it from line `offset`."""
    text = read(box.stage.root, path)
    if "\0" in text[:8000]:
        raise ToolError(f"{path} is binary, or UTF-16.")
    lines = lines_of(text)
    if offset > len(lines):
        return f"{path} has {count(len(lines), 'line')}."
    start, page, size = max(offset, 1) - 1, [], 0
    for line in lines[start : start + limit if limit > 0 else None]:
        cut = len(line) - _LONGEST_LINE
        page.append(line if cut <= 0 else f"{line[:_LONGEST_LINE]}[… {cut:,} more characters]")
        if (size := size + len(page[-1]) + 1) > PAGE_CHARACTERS:
            break
    if len(page) < len(lines):
        page.append(f"[Lines {start + 1}-{start + len(page)} of {len(lines)}. Use offset for others.]")
    return "\n".join(page)


@tool()
async def write_file(box: Toolbox, path: str, content: str) -> str:
    """Create or replace a file."""
    exists = (box.stage.root / inside(box.stage.root, path)).exists()
    old = read(box.stage.root, path) if exists else ""
    # `read_file` shows neither, so the model could not have kept them.
    mark = "\ufeff" if old.startswith("\ufeff") else ""
    new = mark + _with_endings_of(old, content.removeprefix(mark))
    await _save(box, Action("overwrite" if exists else "create", path, old, new))
    return "Written."


@tool(repeatable=False)
async def edit_file(box: Toolbox, path: str, old_string: str, new_string: str, replace_all: bool = False) -> str:
    """Replace exact text, which must occur once unless `replace_all`."""
    if not old_string or old_string == new_string:
        raise ToolError("old_string must not be empty, or equal new_string.")
    text = read(box.stage.root, path)
    pattern = re.compile("\r?\n".join(map(re.escape, old_string.replace("\r\n", "\n").split("\n"))))
    found = list(pattern.finditer(text))
    if not found:
        raise ToolError(f"old_string is not in {path}.{_nearest(text, old_string)}")
    if len(found) == 1 and not replace_all:
        # Matches may overlap.
        again = pattern.search(text, found[0].start() + 1 + found[0][0].startswith("\r\n"))
        found += [again] if again else []
    if len(found) > 1 and not replace_all:
        lines = ", ".join(str(text.count("\n", 0, match.start()) + 1) for match in found[:10])
        raise ToolError(f"old_string occurs {len(found)} times in {path} (lines {lines}). Add context around it.")
    await _save(box, Action("edit", path, text, pattern.sub(lambda match: _replacement(match, new_string), text)))
    return "Edited." if len(found) == 1 else f"Edited {len(found)} places."


@tool()
async def delete_file(box: Toolbox, path: str) -> str:
    """Delete a file."""
    # A link is removed itself, not what it points to.
    folder, name = check_writable(box, os.path.join(os.path.dirname(path), "")), os.path.basename(path)
    if name.lower() in ("", ".", "..", ".git") or stat.S_ISDIR((box.stage.root / folder / name).lstat().st_mode):
        raise ToolError(f"{path} is a folder, or git's own. Only a file can be deleted.")
    await box.begin(Action("delete", str(folder / name)))
    remove_inside(box.stage.root, folder, name)
    return "Deleted."


def _replacement(match: re.Match[str], new: str) -> str:
    """A line that the edit repeats keeps its own ending; any other takes that of the line that was there."""
    old = [(line.removesuffix("\r"), "\r\n" if line.endswith("\r") else "\n") for line in match[0].split("\n")[:-1]]
    *lines, last = new.split("\n")
    usual = old[-1][1] if old else _ending_near(match.string, match.start())
    endings = [old[at][1] if at < len(old) else usual for at in range(len(lines))]
    if len({ending for _, ending in old}) > 1 and (texts := [text for text, _ in old]) != lines:
        for was, now, size in difflib.SequenceMatcher(None, texts, lines).get_matching_blocks():
            endings[now : now + size] = [ending for _, ending in old[was : was + size]]
    return (
        "".join(line + ("\n" if line.endswith("\r") else end) for line, end in zip(lines, endings, strict=True)) + last
    )


def _ending_near(text: str, at: int) -> str:
    following = text.find("\n", at)
    nearest = following if following >= 0 else text.rfind("\n")
    return "\r\n" if nearest > 0 and text[nearest - 1] == "\r" else "\n"


def _with_endings_of(old: str, new: str) -> str:
    return re.sub(r"\r?\n", "\r\n", new) if 0 < old.count("\r\n") == old.count("\n") else new


def _nearest(text: str, wanted: str) -> str:
    first = next((line.strip() for line in wanted.split("\n") if line.strip()), "")[:200]
    lines = text.split("\n", 20_000)[:20_000]
    stripped = [line.strip()[:200] for line in lines]
    if not (close := difflib.get_close_matches(first, stripped, 1, 0.7)):
        return " Read the file again."
    at = stripped.index(close[0])
    return f" The nearest text is at line {at + 1}:\n" + "\n".join(lines[at : at + wanted.count("\n") + 2])[:2000]


def check_writable(box: Toolbox, path: str) -> Path:
    relative = inside(box.stage.root, path)
    if ".git" in (part.lower() for part in relative.parts):
        raise Denied(f"{path} is git's own.")
    return relative


async def _save(box: Toolbox, action: Action) -> None:
    root, secrets = box.stage.root, box.stage.workspace.secrets
    relative = check_writable(box, action.subject)
    added = secrets.find(action.new) - secrets.find(action.old)
    if added and not matches(str(relative), box.stage.settings.allow_secrets):
        raise Denied("That text holds what looks like a real key. Read it from the environment, or use a placeholder.")
    await box.begin(replace(action, subject=str(relative)))
    # The user may have saved the file while they were being asked.
    if (read(root, str(relative)) if (root / relative).exists() else "") != action.old:
        raise ToolError(f"{action.subject} has changed meanwhile. Read it again.")
    replace_inside(root, relative, action.new.encode(errors="surrogateescape"))
