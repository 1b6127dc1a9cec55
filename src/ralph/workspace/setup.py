"""What a new worktree lacks: untracked files such as `.env`, and installed dependencies."""

import asyncio
import shutil
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from ralph.errors import UsageError
from ralph.journal import journal
from ralph.text import clip, one_line
from ralph.workspace.checks import describe_failure
from ralph.workspace.isolation import Command, Unconfined
from ralph.workspace.packages import install_command
from ralph.workspace.workspace import Workspace

_TIMEOUT = 3600
_MANY = 100
# Git tries each file that is left out against each untracked path.
MOST_COPIES = 2000


async def set_up(workspace: Workspace, *, users_own: bool) -> None:
    """`users_own` says that the set-up command came from the user, and not from the project's file."""
    sandbox, settings, git = workspace.sandbox, workspace.settings, workspace.git
    command = settings.setup if sandbox and settings.setup != sandbox.setup else None
    if not sandbox or (sandbox.ready and not command):
        return
    local = [] if sandbox.ready else await asyncio.to_thread(_copy, workspace, settings.copy)
    # What an unfinished set-up left counts as made by this one.
    before = set(await asyncio.to_thread(git.untracked) if sandbox.ready else local)
    if command:
        await _run(workspace, command, users_own=users_own)
    elif settings.setup is None and (command := install_command(workspace.repository.main, workspace.root)):
        await _install(workspace, command)
    prepared = sandbox.prepared or time.time()
    if command:
        made = [path for path in await asyncio.to_thread(git.untracked) if path not in before]
        local += dict.fromkeys(_by_folder(workspace, made))
    if command or settings.copy:
        workspace.snapshots.leave_out(local)
        workspace.forget()
    workspace.sandbox = sandbox.saved(
        ready=True, prepared=prepared, setup=settings.setup or sandbox.setup, local=(*sandbox.local, *local)
    )


async def _install(workspace: Workspace, command: str) -> None:
    """Nobody asked for it, so the run goes on if it fails."""
    try:
        await _run(workspace, command, users_own=False)
    except UsageError as error:
        workspace.tell(str(error))


async def _run(workspace: Workspace, command: str, *, users_own: bool) -> None:
    trusted = users_own and workspace.settings.isolation in ("os", "none") and await _is_untouched(workspace)
    async with workspace.shell(Unconfined(credentials=True) if trusted else None) as shell:
        finished = await shell.run(Command.shell(command, _TIMEOUT))
    if not finished.ok:
        said = clip(workspace.secrets.redact(describe_failure(finished, shell)), 1500)
        gap = "\n" if finished.output else " "
        raise UsageError(f"The set-up command `{one_line(command)}` failed. Fix it, or pass --setup.{gap}{said}")


async def _is_untouched(workspace: Workspace) -> bool:
    """No agent has worked here and it holds nothing beyond its base, so the command may have the user's keys."""
    sandbox = workspace.sandbox
    assert sandbox
    used = (sandbox.run_folder / journal.FILE).exists()
    return not used and await asyncio.to_thread(workspace.git.is_ancestor, "HEAD", sandbox.base)


def _by_folder(workspace: Workspace, paths: Sequence[str]) -> Iterator[str]:
    """A new folder with many files, such as a virtualenv, stands for them all."""
    folders = Counter(path.split("/")[0] for path in paths)
    whole = {name for name, files in folders.items() if files > _MANY and not workspace.git("ls-files", "--", name)}
    return (top if (top := path.split("/")[0]) in whole else path for path in paths)


def _copy(workspace: Workspace, patterns: Sequence[str]) -> list[str]:
    """Returns the files. A folder counts file by file, so that what is added to it later is part of the work."""
    main, copied = workspace.repository.main.resolve(), []
    for source in _sources(main, patterns):
        name = str(source.relative_to(main))
        target = workspace.root / name
        if not workspace.git("ls-files", "--", name) and target.resolve().is_relative_to(workspace.root):
            target.parent.mkdir(parents=True, exist_ok=True)
            if source.is_dir():
                shutil.copytree(source, target, symlinks=True, dirs_exist_ok=True)
            else:
                shutil.copy2(source, target)
            copied += workspace.git.untracked(name) if source.is_dir() else [name]
        if len(copied) > MOST_COPIES:
            fix = f"Add {one_line(name)} to .gitignore, or commit it."
            raise UsageError(f"`copy` names over {MOST_COPIES:,} files outside the folders that git ignores. {fix}")
    return list(dict.fromkeys(copied))


def _sources(main: Path, patterns: Sequence[str]) -> Iterator[Path]:
    for pattern in patterns:
        if not Path(pattern).parts or pattern.startswith(("/", "~")) or ".." in Path(pattern).parts:
            raise UsageError(f"`copy` cannot take {one_line(repr(pattern))}. Give a path inside the repository.")
        for source in main.glob(pattern):
            if not source.resolve().is_relative_to(main):
                raise UsageError(f"{source} is a link out of the repository, so it is not copied. Use --setup for it.")
            yield source
