"""A work tree, held by one command: the only way to run things in it."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from functools import cached_property
from pathlib import Path

from ralph import storage
from ralph.config.project import RULES
from ralph.config.settings import Settings
from ralph.errors import UsageError
from ralph.journal.events import Change
from ralph.secrets import Secrets
from ralph.text import digest
from ralph.workspace import diffs, documents, loop_files
from ralph.workspace.container import Container
from ralph.workspace.git import Git, split
from ralph.workspace.isolation import Box, Isolation, Unconfined
from ralph.workspace.isolations import choose_isolation, host_isolation
from ralph.workspace.process import Shell
from ralph.workspace.protected import Protected
from ralph.workspace.repository import Repository
from ralph.workspace.sandbox import Sandbox, marker_of
from ralph.workspace.snapshots import Snapshots
from ralph.workspace.trees import graft

_GIT_SETTINGS = ("config", "config.worktree", "commondir", "hooks", "info/attributes", "objects/info/alternates")


class Workspace:
    def __init__(
        self,
        repository: Repository,
        sandbox: Sandbox | None,
        settings: Settings,
        scratch: Path,
        isolation: Isolation | None = None,
    ) -> None:
        if sandbox and not sandbox.exists:
            raise UsageError(
                f"{sandbox.path} is gone. Run `sandbox clean {sandbox.name} --keep-branch`, then create it."
            )
        self.repository = repository
        self.sandbox = sandbox
        self.settings = settings
        self.git: Git = sandbox.git if sandbox else repository.git
        self.root = self.git.root
        self.scratch = scratch
        """Ralph's own temporary files. Agents can write only `box.temporary`."""
        self.isolation = isolation or choose_isolation(settings)
        self.secrets = Secrets()
        self._untold: list[str] = []
        self.tell: Callable[[str], object] = self._untold.append
        """Gets what the user should know."""
        self.unbound: Sequence[str] = ()
        """Files and folders that may change without touching a verdict, such as a plan."""
        marker = marker_of(self.root)
        self.box = Box(self.root, repository.common, storage.make_folder(scratch / "t"), marker, settings.pass_env)
        self.state = repository.state / "trees" / digest(self.root)
        """What must outlive a crash."""
        self._known: str | None = None

    def listen(self, tell: Callable[[str], object]) -> None:
        """Set `tell`, and give it what was told before there was anyone to hear."""
        self.tell = tell
        while self._untold:
            tell(self._untold.pop(0))

    @property
    def main(self) -> Path | None:
        """The main checkout, if this is a sandbox whose commands can read it."""
        return self.repository.main if self.sandbox and not isinstance(self.isolation, Container) else None

    @cached_property
    def config(self) -> dict[str, str]:
        return self.git.config()

    @cached_property
    def files(self) -> dict[str, Path]:
        """Where a sandbox's loop files are. A checkout has none."""
        return loop_files.places(self.git, self.root) if self.sandbox else {}

    @cached_property
    def snapshots(self) -> Snapshots:
        shell = Shell(host_isolation(self.isolation), self.box)
        snapshots = Snapshots(self.git, shell, storage.make_folder(self.scratch / "git"), self.config)
        local = set(self.sandbox.local if self.sandbox else ())
        # The user may since have committed one on purpose, such as a lock file.
        local -= set(split(self.git("ls-tree", "-z", "--name-only", "HEAD", "--", *local)) if local else ())
        snapshots.leave_out([*(path.name for path in self.files.values()), *sorted(local)])
        return snapshots

    @cached_property
    def _protected(self) -> Protected:
        common = self.repository.common
        paths = [self.root / name for name in RULES]
        if self.sandbox:
            paths = [self.files[loop_files.REQUEST], self.files[loop_files.IGNORED], *documents.protected(self.sandbox)]
        if self.git.directory != common:
            paths.append(self.root / ".git")
        if common.is_relative_to(self.root) or isinstance(self.isolation, Unconfined):
            folders = [common, *(path.parent for path in common.glob("modules/*/config"))]
            paths += [folder / name for folder in folders for name in _GIT_SETTINGS]
        return Protected(self.state, paths, self.report)

    def report(self, text: str) -> None:
        """Goes to whatever `tell` is by then."""
        self.tell(text)

    @asynccontextmanager
    async def shell(self, isolation: Isolation | None = None) -> AsyncIterator[Shell]:
        """On the way out, what it started is ended and the protected files are put back."""
        try:
            with self._protected.guard():
                async with Shell(isolation or self.isolation, self.box) as shell:
                    yield shell
        finally:
            self.forget()

    async def snapshot(self) -> str:
        self._known = await self.snapshots.take()
        return self._known

    async def current(self) -> str:
        """The last snapshot, if nothing has run or been waited for since. A verdict never rests on this."""
        return self._known or await self.snapshot()

    def forget(self) -> None:
        self._known = None

    async def changes(self, old: str, new: str) -> list[Change]:
        """Those that matter to a verdict."""
        changed = await asyncio.to_thread(diffs.changes, self.git, old, new) if old != new else ()
        return [change for change in changed if not self.is_unbound(change.path)]

    def is_unbound(self, path: str) -> bool:
        return any(path == name or path.startswith(name.rstrip("/") + "/") for name in self.unbound)

    async def restore(self, tree: str) -> str:
        """Make the files equal `tree`. Returns a ref to what they were, since some changes may be the user's."""
        now = await self.snapshot()
        ref = f"refs/ralph/displaced/{now[:12]}"
        await asyncio.to_thread(self.git, "update-ref", ref, now)
        if kept := [
            c.path for c in await asyncio.to_thread(diffs.changes, self.git, tree, now) if self.is_unbound(c.path)
        ]:
            tree = await asyncio.to_thread(graft, self.git, tree, now, kept, self.scratch / "graft")
        self.forget()
        await self.snapshots.restore(tree)
        return ref
