"""The git remote through which a fleet's code and state travel."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

from ralph.compose.fleet.parcels import commit_parcel
from ralph.compose.outside import Outside
from ralph.errors import UsageError
from ralph.text import digest
from ralph.workspace.git import SAFE, Git
from ralph.workspace.repository import Repository

REFS = "refs/ralph/fleet"
_SECONDS = 1800
_PAUSES = (0.2, 1, 3)


def locate_remote(name: str | None, start: Path | str = ".") -> str:
    """The address of a remote of the repository at `start`, or else the address or path that `name` is."""
    if not name:
        raise UsageError("Name the git remote that the work travels through: --remote NAME, or --remote URL.")
    git = Git(Path(start))
    known = git.maybe("remote", "get-url", "--push", "--", name)
    url = known or name
    if ":" in url.partition("/")[0]:
        return url
    path = Path((known and git.maybe("rev-parse", "--show-toplevel")) or start, Path(url).expanduser()).resolve()
    if not path.exists():
        raise UsageError(f"There is no remote or repository {name}. See `git remote`, or give a URL.")
    return str(path)


@dataclass(frozen=True)
class Remote:
    repository: Repository
    url: str

    def local(self, ref: str) -> str:
        """Where the remote's `ref` is kept here."""
        return f"{REFS}/{digest(self.url)}/{ref}"

    async def fleet(self) -> str:
        """A random id, which the first to come leaves on the remote. It names the task queue, so that all who use
        one remote meet, and a worker is never given a request that it cannot fetch."""
        if not (found := await self.tips("id")):
            mark = await asyncio.to_thread(commit_parcel, self.repository.git, {}, f"Ralph fleet {uuid4()}")
            found = {"id": await self.swap("id", None, mark) or ""}
        return f"ralph-{found['id'][:12]}"

    async def tips(self, pattern: str) -> dict[str, str]:
        listed = await self._patiently("Reading the remote", "ls-remote", "--", self.url, f"{REFS}/{pattern}")
        return {ref.removeprefix(f"{REFS}/"): commit for commit, ref in map(str.split, listed.splitlines())}

    async def fetch(self, refs: Sequence[str]) -> None:
        only = ("--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head", "--no-auto-gc", "--stdin")
        if wanted := "".join(f"+{REFS}/{ref}:{self.local(ref)}\n" for ref in refs):
            await self._patiently("Fetching from the remote", "fetch", *only, "--", self.url, stdin=wanted)

    async def latest(self, ref: str) -> str | None:
        """The commit that `ref` has now, fetched."""
        if tip := (await self.tips(ref)).get(ref):
            await self.fetch([ref])
        return tip

    async def swap(self, ref: str, expected: str | None, commit: str, pauses: Sequence[float] = _PAUSES) -> str | None:
        """Move `ref` only if it is still at `expected`. Returns where it is afterwards."""
        only = ("--quiet", "--no-verify", "--no-follow-tags", "--recurse-submodules=no", "--no-signed")
        lease, refspec = f"--force-with-lease={REFS}/{ref}:{expected or ''}", f"{commit}:{REFS}/{ref}"
        for pause in (*pauses, None):
            try:
                await self._git("Pushing to the remote", "push", *only, lease, "--", self.url, refspec)
                return commit
            except UsageError:
                # It was refused, or it got there and only the answer was lost, or the remote is away.
                if (now := await self._tip_or(ref, expected)) != expected:
                    return now
                if pause is None:
                    raise
                await asyncio.sleep(pause)
        raise AssertionError

    async def _tip_or(self, ref: str, otherwise: str | None) -> str | None:
        try:
            listed = await self._git("Reading the remote", "ls-remote", "--", self.url, f"{REFS}/{ref}")
        except UsageError:
            return otherwise
        return listed.partition("\t")[0] or None

    async def _patiently(self, what: str, *arguments: str, stdin: str = "") -> str:
        """Besides the network's faults, a fetch can trip over a worktree that is just being made."""
        for pause in _PAUSES:
            try:
                return await self._git(what, *arguments, stdin=stdin)
            except UsageError:
                await asyncio.sleep(pause)
        return await self._git(what, *arguments, stdin=stdin)

    async def _git(self, what: str, *arguments: str, stdin: str = "") -> str:
        argv = ["git", f"--git-dir={self.repository.common}", *SAFE, *arguments]
        return await Outside(self.repository).run(what, argv, stdin=stdin, timeout=_SECONDS)
