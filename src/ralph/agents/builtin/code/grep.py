"""Searching the work tree with ripgrep, or git where that is not installed. Both leave out what git ignores."""

import asyncio
import os
import shutil
from collections.abc import Sequence
from contextlib import suppress

from ralph.agents.seam import Stage
from ralph.errors import ToolError
from ralph.workspace.git import ENVIRONMENT, UNTRACKED, split
from ralph.workspace.isolation import Command
from ralph.workspace.litter import LITTER, is_litter
from ralph.workspace.process import CANNOT_START

LONGEST_LINE = 300
_TIMEOUT = 120
_MOST_BYTES = 20_000_000
# The litter that is not a folder is binary, and matching its patterns would add a tenth to each search.
_SKIPPED = [pattern for pattern in LITTER if pattern.endswith("/")]
# Not `.ignore` files, which git does not know: a developer could hide code from a reviewer with one.
_RIPGREP = (
    *"rg --no-config --hidden --no-ignore-dot --no-require-git --engine=auto --crlf --max-columns-preview".split(),
    f"--max-columns={LONGEST_LINE}",
    *(f"--glob=!{folder}" for folder in (".git", *_SKIPPED)),
)


class _Enough(Exception):
    """Ends a search early."""


async def grep(stage: Stage, flags: Sequence[str], pattern: str, path: str, most: int) -> list[str]:
    """Up to `most` + 1 records: paths with `-l`, and otherwise `path:line:text`. `flags` are those that both share."""
    if "\0" in pattern or len(pattern) > 10_000:
        raise ToolError("A pattern can have 10,000 characters and no NUL.")
    names_only = "-l" in flags
    arguments = [*flags, *(["--null"] if names_only else ["-nH"]), "--color=never", "-e", pattern, "--"]
    end = b"\0" if names_only else b"\n"
    records = await _run(stage, [*_RIPGREP, *arguments, path], end, most) if shutil.which("rg") else None
    if records is None:
        git = ["--no-literal-pathspecs", "grep", "--untracked", "-I", *([] if "-F" in flags else ["-P"]), *arguments]
        litter = [] if is_litter(path) else [f":(exclude,glob)**/{folder}**" for folder in _SKIPPED]
        records = await _run(stage, stage.workspace.git.argv(*git, f":(literal){path}", *litter), end, most)
    return [record.removeprefix("./").removesuffix("\r") for record in records or ()]


async def _run(stage: Stage, argv: Sequence[str], end: bytes, most: int) -> list[str] | None:
    """None if the program is missing, as it may be inside a container."""
    output, found = bytearray(), 0

    def collect(chunk: bytes) -> None:
        nonlocal found
        output.extend(chunk)
        if (found := found + chunk.count(end)) > most or len(output) > _MOST_BYTES:
            raise _Enough

    with suppress(_Enough):
        finished = await stage.shell.run(Command(argv, _TIMEOUT, env=ENVIRONMENT), collect)
        if finished.status == CANNOT_START and argv[0] == "rg":
            return None
        if finished.timed_out or (finished.status not in (0, 1) and not output):
            raise ToolError(finished.output.strip() or "The search took too long.")
    return [os.fsdecode(record) for record in bytes(output).split(end)[:-1][: most + 1]]


async def list_files(stage: Stage, folder: str = ".") -> list[str]:
    """The paths under `folder`, from the root."""
    paths = set(split(await asyncio.to_thread(stage.workspace.git, *UNTRACKED, "--cached", "--", folder)))
    return await asyncio.to_thread(sorted, (path for path in paths if os.path.lexists(f"{stage.root}/{path}")))
