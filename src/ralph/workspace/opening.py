"""Taking hold of a work tree, and clearing up after a command that was killed in it."""

import asyncio
import shutil
import tempfile
from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager, suppress
from pathlib import Path

from ralph import storage
from ralph.config.settings import Settings
from ralph.text import one_line
from ralph.workspace import ignored_files
from ralph.workspace.confinement import Confined, unavailable
from ralph.workspace.git import GitError
from ralph.workspace.isolation import Isolation
from ralph.workspace.protected import Protected
from ralph.workspace.repository import Repository
from ralph.workspace.sandbox import Sandbox, hold
from ralph.workspace.workspace import Workspace


@contextmanager
def _scratch() -> Iterator[Path]:
    # A short name: Unix sockets in $TMPDIR have about 100 bytes for their path.
    folder = Path(tempfile.mkdtemp(prefix="ralph-")).resolve()
    try:
        yield folder
    finally:
        with suppress(OSError):
            storage.remove_folder(folder)


@contextmanager
def look_at(sandbox: Sandbox, settings: Settings) -> Iterator[Workspace]:
    """A workspace that is not held, and so is only for taking snapshots."""
    with _scratch() as scratch:
        yield Workspace(sandbox.repository, sandbox, settings, scratch)


@asynccontextmanager
async def open_workspace(
    repository: Repository, sandbox: Sandbox | None, settings: Settings, isolation: Isolation | None = None
) -> AsyncIterator[Workspace]:
    """Hold a sandbox, or with None the current checkout. One that another command holds is refused."""
    with ExitStack() as stack:
        stack.enter_context(hold(repository, sandbox.path if sandbox else repository.git.root))
        workspace = Workspace(repository, sandbox, settings, stack.enter_context(_scratch()), isolation)
        try:
            await _recover(workspace)
            yield workspace
            (workspace.state / ignored_files.FILE).unlink(missing_ok=True)
        finally:
            with suppress(FileNotFoundError):
                if not (workspace.state / "protected.json").exists():
                    (workspace.state / "running.json").unlink()


async def _recover(workspace: Workspace) -> None:
    """Undo what a killed command left, and find out early if commands cannot be confined."""
    running = workspace.state / "running.json"
    if last := storage.load(running):
        from ralph.workspace.recovery import clear_git_locks, end_orphans

        await asyncio.to_thread(end_orphans, workspace.box.marker)
        Protected(workspace.state, (), workspace.report).restore()
        await asyncio.to_thread(clear_git_locks, workspace.git, workspace.repository.common)
        shutil.rmtree(last["scratch"], ignore_errors=True)
    storage.save(running, {"scratch": workspace.scratch})
    workspace.snapshots.ignore(
        await asyncio.to_thread(ignored_files.ignored_at_start, workspace.git, workspace.config, workspace.state)
    )
    try:
        await workspace.snapshot()
    except GitError as error:
        if isinstance(workspace.isolation, Confined) and "ralph: cannot start" in str(error):
            raise unavailable(one_line(str(error).partition("/bin/sh: ")[2])) from error
        raise
