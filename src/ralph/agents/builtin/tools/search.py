"""Finding files and text. Both leave out what git ignores."""

import asyncio

from ralph.agents.builtin.tools.tool import Toolbox, tool
from ralph.errors import ToolError
from ralph.workspace.files import inside
from ralph.workspace.git import ENVIRONMENT, split
from ralph.workspace.isolation import Command
from ralph.workspace.listing import outline
from ralph.workspace.litter import LITTER

_TIMEOUT = 120


@tool(only_reads=True)
async def list_dir(box: Toolbox, path: str = ".") -> str:
    """List the files under a folder."""
    folder = str(inside(box.stage.root, path))
    litter = (f"--exclude={pattern}" for pattern in LITTER)
    command = ("ls-files", "-z", "--cached", "--others", "--exclude-standard", *litter, "--", folder)
    if not (files := split(await asyncio.to_thread(box.stage.workspace.git, *command))):
        raise ToolError(f"There are no files under {path}, other than any that git ignores.")
    return outline(sorted(name.removeprefix(folder + "/") for name in files), 8000)


@tool(only_reads=True)
async def search_codebase(box: Toolbox, pattern: str, path: str = ".") -> str:
    """Find lines that match a regular expression."""
    where = str(inside(box.stage.root, path))
    argv = box.stage.workspace.git.argv("grep", "--untracked", "--no-color", "-nIP", "-e", pattern, "--", where)
    finished = await box.stage.shell.run(Command(argv, _TIMEOUT, env=ENVIRONMENT))
    if finished.status not in (0, 1) or finished.timed_out:
        raise ToolError(finished.output or "The search took too long.")
    lines = [line if len(line) < 300 else line[:300] + "…" for line in finished.output.splitlines()]
    return "\n".join([*lines, *(["[Narrow the pattern or the path.]"] if finished.omitted else [])]) or "No match."
