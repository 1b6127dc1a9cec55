"""A worker's own clone. All in it is a copy of what the remote has, so any of it can be thrown away."""

import asyncio
import shutil
from collections import Counter
from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager, suppress
from itertools import count
from pathlib import Path
from weakref import WeakValueDictionary

from ralph import storage
from ralph.compose.fleet.orders import Order
from ralph.compose.fleet.remote import Remote
from ralph.text import digest
from ralph.workspace import lifecycle
from ralph.workspace.git import Git
from ralph.workspace.repository import Repository
from ralph.workspace.sandbox import lookup


class Depot:
    def __init__(self, folder: Path, url: str) -> None:
        clone = storage.make_folder(folder / "clone.git")
        Git(clone)("init", "--quiet", "--bare")
        self.remote = Remote(Repository(Git(clone), clone), url)
        self._bases = folder / "bases"
        self._users: Counter[str] = Counter()
        self._changing = asyncio.Lock()
        self._names: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._clear()

    @classmethod
    @contextmanager
    def open(cls, url: str) -> Iterator["Depot"]:
        """The first for this remote that no other worker on this machine has."""
        with ExitStack() as stack:
            for number in count(1):
                folder = storage.home() / "workers" / f"{digest(url)}-{number}"
                with suppress(BlockingIOError):
                    stack.enter_context(storage.locked(folder / "lock", wait=False))
                    break
            yield cls(folder, url)

    def _clear(self) -> None:
        """Of what a killed worker left."""
        git, state = self.remote.repository.git, self.remote.repository.state
        for folder in (self._bases, git.root / "worktrees", state / "sandboxes", state / "runs"):
            shutil.rmtree(folder, ignore_errors=True)
        for lock in (*git.root.glob("*.lock"), *git.root.glob("refs/**/*.lock")):
            lock.unlink()
        git("update-ref", "--stdin", stdin=git.raw("for-each-ref", "--format=delete %(refname)", "refs/heads"))
        git("-c", "gc.auto=6700", "-c", "gc.autoDetach=false", "gc", "--auto", "--quiet")

    def turn(self, name: str) -> asyncio.Lock:
        """A retry can come to the very worker that is still winding up the attempt before."""
        return self._names.setdefault(name, asyncio.Lock())

    async def order(self, commit: str, name: str) -> Order:
        git, ref = self.remote.repository.git, f"orders/{commit}"
        async with self._changing:
            if not await asyncio.to_thread(git.resolve, self.remote.local(ref)):
                await self.remote.fetch([ref])
        return await asyncio.to_thread(Order.read, git, commit, name)

    @asynccontextmanager
    async def checkout(self, base: str, name: str) -> AsyncIterator[Repository]:
        """The project at `base`, which gives the rules. The sandbox `name` is removed afterwards."""
        folder = self._bases / digest(base)
        self._users[base] += 1
        try:
            async with self._changing:
                if not folder.exists():
                    await asyncio.to_thread(self._worktree, "add", "--quiet", "--detach", "--", str(folder), base)
            repository = await asyncio.to_thread(Repository.find, folder)
            try:
                yield repository
            finally:
                if sandbox := lookup(repository, name):
                    await asyncio.to_thread(lifecycle.delete, sandbox, keep_branch=False)
        finally:
            self._users[base] -= 1
            async with self._changing:
                if not self._users[base] and folder.exists():
                    await asyncio.to_thread(self._worktree, "remove", "--force", "--", str(folder))

    def _worktree(self, *arguments: str) -> None:
        with storage.locked(self.remote.repository.state / "worktrees.lock"):
            self.remote.repository.git("worktree", *arguments)
