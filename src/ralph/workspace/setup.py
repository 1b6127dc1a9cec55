"""What a new worktree lacks: untracked files such as `.env`, and installed dependencies."""

import asyncio
import shutil
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from ralph.errors import UsageError
from ralph.journal import journal
from ralph.text import one_line
from ralph.workspace.confinement import HINT, looks_denied
from ralph.workspace.git import split
from ralph.workspace.isolation import Command, Unconfined
from ralph.workspace.litter import LITTER
from ralph.workspace.workspace import Workspace

_TIMEOUT = 3600
_MANY = 100


async def set_up(workspace: Workspace, *, users_own: bool) -> None:
    """`users_own` says that the set-up command came from the user, and not from the project's file."""
    sandbox, settings = workspace.sandbox, workspace.settings
    command = settings.setup if sandbox and settings.setup != sandbox.setup else None
    if not sandbox or (sandbox.ready and not command):
        return
    before = set(await _untracked(workspace)) if sandbox.ready else set()
    copied = [] if sandbox.ready else await asyncio.to_thread(_copy, workspace, settings.copy)
    if command:
        trusted = users_own and settings.isolation in ("os", "none") and await _is_untouched(workspace)
        async with workspace.shell(Unconfined(credentials=True) if trusted else None) as shell:
            finished = await shell.run(Command.shell(command, _TIMEOUT))
        if not finished.ok:
            hint = f" {HINT}" if not trusted and looks_denied(finished.output) else ""
            said = one_line(workspace.secrets.redact(finished.output)[-300:], 300)
            raise UsageError(f"The set-up command `{one_line(command)}` failed: {said} Fix it and run again.{hint}")
    made = [path for path in await _untracked(workspace) if path not in before] if command else []
    # A copied folder counts file by file, so that what is added to it later is part of the work.
    folders = tuple(f"{name}/" for name in copied if (workspace.root / name).is_dir())
    inside = [path for path in await _untracked(workspace) if path.startswith(folders)] if folders else []
    files = [name for name in copied if f"{name}/" not in folders]
    made = [*dict.fromkeys([*files, *_by_folder(workspace, [*dict.fromkeys([*inside, *made])])])]
    workspace.snapshots.leave_out(made)
    workspace.forget()
    workspace.sandbox = sandbox.saved(ready=True, setup=command or sandbox.setup, local=(*sandbox.local, *made))


async def _is_untouched(workspace: Workspace) -> bool:
    """No agent has worked here and it holds nothing beyond its base, so the command may have the user's keys."""
    sandbox = workspace.sandbox
    assert sandbox
    used = (sandbox.run_folder / journal.FILE).exists()
    return not used and await asyncio.to_thread(workspace.git.is_ancestor, "HEAD", sandbox.base)


async def _untracked(workspace: Workspace) -> list[str]:
    litter = (f"--exclude={pattern}" for pattern in LITTER)
    return split(await asyncio.to_thread(workspace.git, "ls-files", "-z", "--others", "--exclude-standard", *litter))


def _by_folder(workspace: Workspace, paths: Sequence[str]) -> Iterator[str]:
    """A new folder with many files, such as a virtualenv, stands for them all."""
    folders = Counter(path.split("/")[0] for path in paths)
    whole = {name for name, files in folders.items() if files > _MANY and not workspace.git("ls-files", "--", name)}
    return (top if (top := path.split("/")[0]) in whole else path for path in paths)


def _copy(workspace: Workspace, patterns: Sequence[str]) -> list[str]:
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
            copied.append(name)
    return copied


def _sources(main: Path, patterns: Sequence[str]) -> Iterator[Path]:
    for pattern in patterns:
        if not Path(pattern).parts or pattern.startswith(("/", "~")) or ".." in Path(pattern).parts:
            raise UsageError(f"`copy` cannot take {one_line(repr(pattern))}. Give a path inside the repository.")
        for source in main.glob(pattern):
            if not source.resolve().is_relative_to(main):
                raise UsageError(f"{source} is a link out of the repository, so it is not copied. Use --setup for it.")
            yield source
