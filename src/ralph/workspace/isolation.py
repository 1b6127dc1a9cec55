"""The Isolation seam: how a child process is started."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from ralph.secrets import is_credential
from ralph.workspace.programs import path_outside

# These point at another repository, or at a service that would run things outside the confinement.
_DROPPED = frozenset(
    """
GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE GIT_COMMON_DIR GIT_PREFIX GIT_ASKPASS SSH_ASKPASS GPG_TTY TMUX TMUX_PANE
DBUS_SESSION_BUS_ADDRESS ANTHROPIC_CUSTOM_HEADERS
""".split()
)
MARKER = "RALPH_RUN_MARKER"


@dataclass(frozen=True)
class Command:
    argv: Sequence[str]
    timeout: float
    """Seconds."""
    cwd: Path | None = None
    """The work tree's root by default."""
    stdin: bytes | int = b""
    """Sent whole and then closed; or a descriptor."""
    env: Mapping[str, str] = field(default_factory=dict)
    """Added to the scrubbed environment."""
    read: Sequence[Path] = ()
    """Hidden paths that this command may read."""
    write: Sequence[Path] = ()
    """Further paths that this command may write."""
    needs_network: bool = False
    """Even under `--network none`, as an agent CLI does to reach its model."""

    @classmethod
    def shell(cls, script: str, timeout: float, cwd: Path | None = None) -> "Command":
        return cls(["/bin/bash" if os.path.exists("/bin/bash") else "/bin/sh", "-c", "--", script], timeout, cwd)


@dataclass(frozen=True)
class Launch:
    """What the supervisor does."""

    argv: Sequence[str]
    env: Mapping[str, str]
    rules: Mapping[str, object] | None = None
    cleanup: Sequence[str] = ()
    """Run at the end, for what the supervisor cannot reach by signal."""


@dataclass(frozen=True)
class Box:
    """The places that belong to one run."""

    root: Path
    git: Path
    """The repository's common git directory."""
    temporary: Path
    marker: str
    """In every child's environment, so that the next command can find what a killed one left."""
    pass_env: Sequence[str] = ()

    def environment(self, *, credentials: bool = False) -> dict[str, str]:
        kept = {
            name: value
            for name, value in os.environ.items()
            if name in self.pass_env or (name not in _DROPPED and (credentials or not is_credential(name, value)))
        }
        quiet = {"GIT_TERMINAL_PROMPT": "0", "GIT_EDITOR": "true", "GIT_PAGER": "cat", "PAGER": "cat"}
        quiet |= {"npm_config_update_notifier": "false"}
        kept |= {"PATH": path_outside(self.root)} if credentials else {}
        return {**kept, **quiet, "PWD": str(self.root), "TMPDIR": str(self.temporary), MARKER: self.marker}


class Isolation(Protocol):
    async def launch(self, command: Command, box: Box) -> Launch: ...


@dataclass(frozen=True)
class Unconfined:
    credentials: bool = False
    """Keep the user's keys in the environment, for a command that only the user could have chosen."""

    async def launch(self, command: Command, box: Box) -> Launch:
        return Launch(command.argv, {**box.environment(credentials=self.credentials), **command.env})
