"""Git remotes: which one, whose it is, and pushing to it."""

import asyncio
import re
from dataclasses import dataclass

from ralph.compose.outside import Outside
from ralph.errors import UsageError
from ralph.text import one_line
from ralph.workspace.git import SAFE
from ralph.workspace.repository import Repository

_WEB = re.compile(r"https?://(?:[^/@]*@)?([^/]+)/([^/]+)/([^/]+?)(?:\.git)?/?")
_SSH = re.compile(r"(?:[a-z+]+://)?(?:[^/@]*@)?(?:ssh\.)?([^/:]+)(?::\d+/|:/?|/)([^/]+)/([^/]+?)(?:\.git)?/?")
_PUSH_SECONDS = 1800


@dataclass(frozen=True)
class Hosted:
    host: str
    owner: str
    name: str

    def __str__(self) -> str:
        return f"{self.host}/{self.owner}/{self.name}"


def parse_url(url: str) -> Hosted | None:
    found = _WEB.fullmatch(url) or (_SSH.fullmatch(url) if ":" in url and not url.startswith("file:") else None)
    return Hosted(found[1].lower().removeprefix("www."), found[2], found[3]) if found else None


@dataclass(frozen=True)
class Remotes:
    repository: Repository
    names: tuple[str, ...]
    config: dict[str, str]

    @classmethod
    def of(cls, repository: Repository) -> "Remotes":
        return cls(repository, tuple(repository.git("remote").splitlines()), repository.git.config())

    def home_of(self, base: str | None) -> tuple[str | None, str | None]:
        """The remote that a base comes from, and its name there. A bare commit has no name."""
        git = self.repository.git
        for name in self.names:
            if base and base.startswith(f"{name}/") and git.resolve(f"refs/remotes/{base}"):
                full = git("rev-parse", "--symbolic-full-name", f"refs/remotes/{base}")
                return name, full.removeprefix(f"refs/remotes/{name}/")
        if (tracked := self.config.get(f"branch.{base}.remote")) in self.names:
            return tracked, self.config.get(f"branch.{base}.merge", base or "").removeprefix("refs/heads/")
        usual = "origin" if "origin" in self.names else self.names[0] if len(self.names) == 1 else None
        return usual, base if base and git.resolve(f"refs/heads/{base}") else None

    def for_pushing(self, wanted: str | None, base: str | None) -> str | None:
        if wanted and wanted not in self.names:
            raise UsageError(f"There is no remote {one_line(wanted)}. See `git remote`, and name one with --remote.")
        default = self.config.get("remote.pushdefault")
        return wanted or (default if default in self.names else self.home_of(base)[0])

    def hosted(self, remote: str) -> Hosted | None:
        """As the user wrote its address, or else as `insteadOf` spells it out."""
        written = self.config.get(f"remote.{remote}.url", "")
        return parse_url(written) or parse_url(self.repository.git("remote", "get-url", "--", remote))

    async def push(self, remote: str, commit: str, branch: str) -> None:
        """Exactly `commit`, never by force, with no hook and nothing else that the settings would send along."""
        url = await asyncio.to_thread(self.repository.git, "remote", "get-url", "--push", "--", remote)
        relative = ":" not in url and not url.startswith(("/", "~"))
        where = str(self.repository.main / url) if relative else remote
        git, outside = ["git", f"--git-dir={self.repository.common}", *SAFE], Outside(self.repository)
        # Git LFS uploads from the pre-push hook, which does not run.
        if any((self.repository.common / "lfs/objects").glob("*")) and outside.has("git-lfs"):
            upload = [*git, "-c", "core.bare=true", "lfs", "push", where, commit]
            await outside.run(f"Uploading large files to {remote}", upload, timeout=_PUSH_SECONDS)
        only = ("--quiet", "--no-verify", "--no-follow-tags", "--recurse-submodules=no")
        argv = [*git, "push", *only, "--", where, f"{commit}:refs/heads/{branch}"]
        await outside.run(f"Pushing to {remote}", argv, timeout=_PUSH_SECONDS)
