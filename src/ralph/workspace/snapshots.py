"""A snapshot is a git tree of the work tree, made without touching the user's index or branch."""

import asyncio
import errno
import os
import re
import shlex
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from ralph.text import one_line
from ralph.workspace.excludes import pattern_for
from ralph.workspace.git import ENVIRONMENT, Git, GitError
from ralph.workspace.isolation import Command
from ralph.workspace.litter import LITTER
from ralph.workspace.process import Shell
from ralph.workspace.programs import path_outside

_TIMEOUT = 1800
# With core.ignoreStat or a weaker check of times, git would miss an edit.
_SETTINGS = """
core.safecrlf=false core.splitIndex=false advice.addEmbeddedRepo=false core.ignoreStat=false core.trustCtime=true
core.checkStat=default
""".split()


class Snapshots:
    """Git runs inside the confinement here, because reading a work tree can run its filters."""

    def __init__(self, git: Git, shell: Shell, folder: Path, config: Mapping[str, str]) -> None:
        self._git = git
        self._shell = shell
        self._folder = folder
        self._index = folder / "index"
        self._lock = asyncio.Lock()
        self._seed: tuple[int, int, int] | None = None
        self._last: str | None = None
        default = Path(os.environ.get("XDG_CONFIG_HOME") or "~/.config", "git/ignore")
        theirs = Path(config.get("core.excludesfile", default)).expanduser()
        self._patterns = [*LITTER, os.fsdecode(theirs.read_bytes()) if theirs.is_file() else ""]
        self._left_out: list[str] = []
        self.ignore(())

    def leave_out(self, paths: Sequence[str]) -> None:
        """Keep these untracked paths out of every snapshot, whatever `.gitignore` comes to say."""
        self._left_out += paths
        self.ignore(paths)

    def ignore(self, paths: Sequence[str]) -> None:
        """Ignore these paths, unless `.gitignore` expressly says not to."""
        self._last = None
        self._patterns += map(pattern_for, paths)
        (self._folder / "exclude").write_bytes(os.fsencode("\n".join([*self._patterns, ""])))

    async def take(self) -> str:
        async with self._lock:
            return await self._take()

    async def restore(self, tree: str) -> str:
        """Make the work tree equal `tree`, ignored files aside. Returns the snapshot from before."""
        async with self._lock:
            before = await self._take()
            self._last = None
            await self._run(self._line("read-tree", "--reset", "-u", tree), self._index)
            return before

    async def export(self, tree: str, folder: Path) -> None:
        script = f"{self._line('read-tree', tree)} && {self._line('checkout-index', '--all', f'--prefix={folder}/')}"
        await self._run(script, self._folder / "export-index")

    def start_over(self) -> None:
        """Forget the last snapshot's index, in which a nested repository would stay one whatever became of it."""
        self._last = None

    def follow_index(self) -> None:
        """Ralph itself has just committed the last snapshot, so the change to the user's index tells nothing new."""
        self._seed = self._users_index()

    async def _take(self) -> str:
        """The index of the last snapshot is kept, so that finding nothing changed costs one `git status`."""
        last, self._last = self._last, None
        forget = f"{self._line('update-index', '--force-remove', '--', *self._left_out)} && " if self._left_out else ""
        write = self._line("write-tree")
        if last and self._seed == self._users_index():
            # A file that has just come to be ignored would stay in this index, so that starts from the user's.
            # So does one that is left out, and that a `!` rule has let in.
            slipped = "".join(f"|*{shlex.quote(path.rpartition('/')[2])}*" for path in self._left_out)
            cases = f'"") echo {last};; *.gitignore*{slipped}) ;; *) {write};;'
            script = f"added=$({self._line('add', '--all', '--verbose')}) && case $added in {cases} esac"
            self._last = await self._run(script, self._index)
        if not self._last:
            self._start_from_users_index()
            self._last = await self._run(f"{self._line('add', '--all')} && {forget}{write}", self._index)
        return self._last

    def _users_index(self) -> tuple[int, int, int] | None:
        try:
            found = os.stat(self._git.index)
        except FileNotFoundError:
            return None
        return found.st_ino, found.st_mtime_ns, found.st_size

    def _start_from_users_index(self) -> None:
        self._seed = self._users_index()
        for stale in self._folder.glob("index*"):
            stale.unlink()
        if self._seed:
            # With its time, which git compares with the files' to catch an edit in the same instant.
            shutil.copy2(self._git.index, self._index)

    def _line(self, *command: str) -> str:
        settings = [f"core.excludesFile={self._folder / 'exclude'}", *_SETTINGS]
        return shlex.join(self._git.argv(*(word for setting in settings for word in ("-c", setting)), *command))

    async def _run(self, script: str, index: Path) -> str:
        writable = [self._folder, self._shell.box.git / "objects", self._shell.box.git / "lfs"]
        env = {**ENVIRONMENT, "GIT_INDEX_FILE": str(index), "PATH": path_outside(self._git.root)}
        output: list[bytes] = []
        # On standard input, since the paths that are left out can be more than an argument holds.
        command = Command(["/bin/sh"], _TIMEOUT, stdin=os.fsencode(script), env=env, write=writable)
        finished = await self._shell.run(command, output.append)
        if not finished.ok and "No space left on device" in finished.output:
            raise OSError(errno.ENOSPC, finished.output)
        if not finished.ok and (empty := re.search(r"'(.+)' does not have a commit checked out", finished.output)):
            nested = f"{self._git.root / one_line(empty[1])} is a git repository of its own, with no commit."
            raise GitError(f"{nested} Remove its .git folder to keep its files, or ignore it.")
        if not finished.ok:
            raise GitError(f"Git cannot read {self._git.root}: {one_line(finished.output, 400)}")
        return b"".join(output).decode().strip()
