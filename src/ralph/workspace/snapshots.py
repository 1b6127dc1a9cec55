"""A snapshot is a git tree of the work tree, made without touching the user's index or branch."""

import errno
import os
import re
import shlex
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from ralph.text import one_line
from ralph.workspace.git import ENVIRONMENT, Git, GitError
from ralph.workspace.isolation import Command
from ralph.workspace.litter import LITTER
from ralph.workspace.process import Shell

_TIMEOUT = 1800


class Snapshots:
    """Git runs inside the confinement here, because reading a work tree can run its filters."""

    def __init__(self, git: Git, shell: Shell, folder: Path, config: Mapping[str, str]) -> None:
        self._git = git
        self._shell = shell
        self._folder = folder
        self._serial = 0
        default = Path(os.environ.get("XDG_CONFIG_HOME") or "~/.config", "git/ignore")
        theirs = Path(config.get("core.excludesfile", default)).expanduser()
        self._patterns = [*LITTER, os.fsdecode(theirs.read_bytes()) if theirs.is_file() else ""]
        self._left_out: list[str] = []
        self.leave_out(())

    def leave_out(self, paths: Sequence[str]) -> None:
        """Keep these untracked paths out of every snapshot, whatever `.gitignore` comes to say."""
        self._left_out += paths
        escaped = ["/" + re.sub(r"([\\*?\[ ])", r"\\\1", path) for path in self._left_out]
        (self._folder / "exclude").write_bytes(os.fsencode("\n".join([*self._patterns, *escaped, ""])))

    async def take(self) -> str:
        return await self._after_adding()

    async def restore(self, tree: str) -> str:
        """Make the work tree equal `tree`, ignored files aside. Returns the snapshot from before."""
        return await self._after_adding(("read-tree", "--reset", "-u", tree))

    async def export(self, tree: str, folder: Path) -> None:
        await self._run(("read-tree", tree), ("checkout-index", "--all", f"--prefix={folder}/"))

    async def _after_adding(self, *commands: Sequence[str]) -> str:
        forget = [("update-index", "--force-remove", "--", *self._left_out)] if self._left_out else []
        return await self._run(("add", "--all"), *forget, ("write-tree",), *commands)

    async def _run(self, *commands: Sequence[str]) -> str:
        assert self._git.directory
        self._serial += 1
        index = self._folder / f"index-{self._serial}"
        if (self._git.directory / "index").exists():
            # With its time, which git compares with the files' to catch an edit in the same instant.
            shutil.copy2(self._git.directory / "index", index)
        options = ["-c", f"core.excludesFile={self._folder / 'exclude'}", "-c", "core.safecrlf=false"]
        options += ("-c", "core.splitIndex=false", "-c", "advice.addEmbeddedRepo=false")
        script = " && ".join(shlex.join(self._git.argv(*options, *command)) for command in commands)
        writable = [self._folder, self._shell.box.git / "objects", self._shell.box.git / "lfs"]
        env = {**ENVIRONMENT, "GIT_INDEX_FILE": str(index)}
        output: list[bytes] = []
        try:
            command = Command(["/bin/sh", "-c", script], _TIMEOUT, env=env, write=writable)
            finished = await self._shell.run(command, output.append)
        finally:
            index.unlink(missing_ok=True)
        if not finished.ok and "No space left on device" in finished.output:
            raise OSError(errno.ENOSPC, finished.output)
        if not finished.ok:
            raise GitError(f"Git cannot read {self._git.root}: {one_line(finished.output, 400)}")
        return b"".join(output).decode().strip()
