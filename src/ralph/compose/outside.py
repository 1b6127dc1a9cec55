"""Running git and gh with the user's credentials, where nothing that an agent wrote can run."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from ralph.errors import UsageError
from ralph.secrets import Secrets
from ralph.text import one_line
from ralph.workspace.isolation import Box, Command, Unconfined
from ralph.workspace.process import Shell
from ralph.workspace.programs import path_outside
from ralph.workspace.repository import Repository
from ralph.workspace.sandbox import sandboxes_folder

# How the user's keyring and password dialogs are reached.
_KEYRING = ("DBUS_SESSION_BUS_ADDRESS", "GIT_ASKPASS", "SSH_ASKPASS")


@dataclass(frozen=True)
class Outside:
    repository: Repository

    @property
    def _path(self) -> str:
        return path_outside(self.repository.git.root, sandboxes_folder(self.repository))

    def has(self, program: str) -> bool:
        return bool(shutil.which(program, path=self._path))

    async def run(self, what: str, argv: Sequence[str], *, stdin: str = "", timeout: float = 120) -> str:
        """Returns its output. It runs in an empty folder, where a relative path in git's settings names nothing."""
        if not (program := shutil.which(argv[0], path=self._path)):
            raise UsageError(f"{what} needs {argv[0]}. Install it and put it on PATH.")
        output: list[bytes] = []
        env = {"PATH": self._path, "GH_PROMPT_DISABLED": "1", "GH_FORCE_TTY": "", "CLICOLOR_FORCE": "0"}
        with TemporaryDirectory(prefix="ralph-") as empty:
            box = Box(Path(empty), self.repository.common, Path(empty), "outside", _KEYRING)
            async with Shell(Unconfined(credentials=True), box) as shell:
                command = Command([program, *argv[1:]], timeout, stdin=stdin.encode(errors="replace"), env=env)
                finished = await shell.run(command, output.append)
        if not finished.ok:
            said = "It timed out." if finished.timed_out else one_line(Secrets().redact(finished.output), 600)
            raise UsageError(f"{what} failed: {said}")
        return b"".join(output).decode(errors="replace").strip()
