"""Where the assistant works, and by which settings."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from ralph.assistant.folders import prepare, repository_for
from ralph.assistant.keeper import Keeper
from ralph.assistant.sessions import Session
from ralph.config.project import ProjectFiles
from ralph.config.settings import Settings
from ralph.config.sources import Resolved, resolve
from ralph.workspace.checks import as_checks
from ralph.workspace.opening import open_workspace
from ralph.workspace.repository import Repository
from ralph.workspace.sandbox import Sandbox, lookup


@dataclass(frozen=True)
class Place:
    repository: Repository
    sandbox: Sandbox | None
    project: ProjectFiles
    resolved: Resolved
    given: Settings
    within: str
    """The folder that the user named, from the root."""

    @classmethod
    def at(cls, folder: Path | str, given: Settings) -> "Place":
        repository = repository_for(folder)
        prepare(repository)
        sandbox, root = lookup(repository), repository.git.root
        # As in the loop, a sandbox goes by the main checkout's files, which its agents cannot write.
        project = ProjectFiles.in_folder(repository.main if sandbox else root)
        resolved = resolve(given, project)
        as_checks(resolved.settings.checks)
        within = Path(folder).expanduser().resolve().relative_to(root)
        return cls(repository, sandbox, project, resolved, given, str(within))

    @property
    def root(self) -> Path:
        return self.repository.git.root

    @property
    def settings(self) -> Settings:
        return self.resolved.settings

    @asynccontextmanager
    async def hold(self, session: Session, tell: Callable[[str], object]) -> AsyncIterator[Keeper]:
        """For one task or one checkpoint, so that a chat that is only waiting blocks no other command."""
        await asyncio.to_thread(prepare, self.repository)
        async with open_workspace(self.repository, self.sandbox, self.settings) as workspace:
            workspace.listen(tell)
            keeper = Keeper(session, workspace)
            await keeper.attach()
            yield keeper
