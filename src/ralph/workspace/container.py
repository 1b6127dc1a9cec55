"""Isolation by a container, under Docker or Podman.

Each work tree and agent has one container that lives on, in which commands run. A container cannot gain a mount, so a
command that needs another folder runs in a short-lived twin: a commit hook, or a reviewer's CLI.
"""

import asyncio
import os
import shlex
from collections.abc import Iterable, Sequence
from pathlib import Path
from uuid import uuid4

from ralph import storage
from ralph.config.settings import Settings
from ralph.workspace.container_engine import Engine, Mount, container_name
from ralph.workspace.isolation import MARKER, Box, Command, Launch

ENGINES = ("docker", "podman")
_CARRIER = "RALPH_CONTAINER_ENV"
_PASSED_ON = ("LANG", "TERM", "TZ", "GIT_TERMINAL_PROMPT", "GIT_EDITOR", "GIT_PAGER", "PAGER", MARKER)
# Variables travel in one, by name: on a command line anyone could read them, and by their own names they would steer
# the engine's client too. $0 marks the command's processes, and $1 is a file that says that none is left.
_START = f"""
done=$1; shift
(eval "${_CARRIER}"; unset {_CARRIER}; export RALPH_COMMAND="$0"; exec "$@"); status=$?
grep -qs "RALPH_COMMAND=$0" /proc/[0-9]*/environ || : > "$done"
exit $status
"""
_KILL = """
marked() { grep -ls "RALPH_COMMAND=$0" /proc/[0-9]*/environ | cut -d/ -f3; }
for signal in TERM 0 0 0 0 0 0 0 0 0 0 KILL KILL KILL; do
    left=$(marked); [ -n "$left" ] || break
    kill -s $signal $left; sleep 0.1
done
rm -f "$1"
"""
# Ending the client leaves its command running. Most commands leave nothing, and cost no second call to the engine.
_CLEAN_UP = 'rm "$0" 2>/dev/null || exec "$@"'


class Container:
    def __init__(self, settings: Settings) -> None:
        self.engine = Engine(settings.isolation, settings.sandbox_image)
        self.settings = settings
        self._agent = (settings.agent or "").partition(":")[0] or "builtin"
        self._network = "none" if settings.network == "none" else settings.sandbox_network
        self._started: set[str] = set()

    def name(self, box: Box) -> str:
        return container_name(self._agent, box.root)

    def state(self, box: Box) -> Path:
        """A folder that the long-lived container can write. It holds its HOME."""
        return storage.home() / "containers" / self.name(box)

    def logins(self, agent: str) -> Path:
        """The HOME in which `--login` ran. No container mounts it while an agent works."""
        return storage.home() / "logins" / agent

    def start(self, box: Box, ports: Sequence[int] | None = None) -> None:
        """With `ports` None, it keeps those that it has."""
        storage.make_folder(self.state(box) / "home")
        self.engine.ensure(self.name(box), box.root, self._mounts(box), self._network, ports)

    async def launch(self, command: Command, box: Box) -> Launch:
        if self.name(box) not in self._started:
            await asyncio.to_thread(self.start, box)
            self._started.add(self.name(box))
        id, folder = uuid4().hex, command.cwd or box.root
        shared = all(
            path.is_relative_to(box.root) or path.is_relative_to(self.state(box)) for path in (folder, *command.write)
        )
        shared = shared and not _existing(command.read) and not (command.needs_network and self._network == "none")
        return (self._inside if shared else self._in_twin)(id, folder, command, box)

    def _inside(self, id: str, folder: Path, command: Command, box: Box) -> Launch:
        done, run = str(self.state(box) / f"{id}.done"), [self.engine.program, "exec"]
        argv = [*run, "-i", "-e", _CARRIER, "-w", str(folder), self.name(box), "sh", "-c", _START, id, done]
        cleanup = ["/bin/sh", "-c", _CLEAN_UP, done, *run, self.name(box), "sh", "-c", _KILL, id, done]
        env = self._environment(command, box, {"HOME": str(self.state(box) / "home")})
        return Launch([*argv, *command.argv], env, cleanup=cleanup)

    def _in_twin(self, id: str, folder: Path, command: Command, box: Box) -> Launch:
        """A reviewer's twin has no share in the HOME, where the developer could have left settings for it."""
        trusts = not command.needs_network or any(path.is_relative_to(self.state(box)) for path in command.write)
        mounts = [mount for mount in self._mounts(box) if trusts or mount.path != self.state(box)]
        writable = [*command.write, *([box.temporary, folder] if trusts else [])]
        mounts += [*(Mount(path, False) for path in _existing(command.read)), *map(Mount, writable)]
        closed = command.needs_network and self._network == "none"
        network = "bridge" if closed else f"container:{self.name(box)}"
        name = f"{self.name(box)}-{id[:8]}"
        argv = self.engine.once(name, mounts, network, ["-i", "-e", _CARRIER, "-w", str(folder)])
        env = self._environment(command, box, {"HOME": str(self.state(box) / "home") if trusts else "/tmp"})
        start = ["sh", "-c", _START, id, "/dev/null", *command.argv]
        return Launch(
            [*argv, *start], env, cleanup=["/bin/sh", "-c", '"$@" 2>/dev/null >&2', "-", *self.engine.removal(name)]
        )

    def _mounts(self, box: Box) -> list[Mount]:
        allowed = [
            Mount(path, writable)
            for paths, writable in ((self.settings.allow_read, False), (self.settings.allow_write, True))
            for path in _existing(Path(path).expanduser().resolve() for path in paths)
        ]
        git = [] if box.git.is_relative_to(box.root) else [Mount(box.git, writable=False)]
        return [Mount(box.root), Mount(self.state(box)), *git, *allowed]

    def _environment(self, command: Command, box: Box, own: dict[str, str]) -> dict[str, str]:
        host = box.environment()
        inside = {name: host[name] for name in (*_PASSED_ON, *box.pass_env) if name in host} | own | dict(command.env)
        exports = " ".join(shlex.quote(f"{name}={value}") for name, value in inside.items() if name.isidentifier())
        return {**os.environ, MARKER: box.marker, _CARRIER: f"export {exports}"}


def _existing(paths: Iterable[Path]) -> list[Path]:
    return [path for path in paths if path.exists()]
