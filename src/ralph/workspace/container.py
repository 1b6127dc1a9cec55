"""Isolation by a container, under Docker or Podman.

Each work tree and agent has one container that lives on, in which commands run. A container cannot gain a mount, so a
command that needs another folder runs in a short-lived twin: a commit hook, or a reviewer's CLI.
"""

import asyncio
import os
import shlex
from collections.abc import Sequence
from pathlib import Path
from uuid import uuid4

from ralph import storage
from ralph.config.settings import Settings
from ralph.workspace.container_engine import Engine, Mount, container_name, state_folder
from ralph.workspace.isolation import MARKER, Box, Command, Launch
from ralph.workspace.programs import path_outside

ENGINES = ("docker", "podman")
_CARRIER = "RALPH_CONTAINER_ENV"
_PASSED_ON = ("TERM", "TZ", "GIT_TERMINAL_PROMPT", "GIT_EDITOR", "GIT_PAGER", "PAGER", MARKER)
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
        self.network = "none" if settings.network == "none" else settings.sandbox_network
        self._agent = (settings.agent or "").partition(":")[0] or "builtin"
        self._started: set[Path] = set()

    def name(self, root: Path) -> str:
        return container_name(self._agent, root)

    def state(self, root: Path) -> Path:
        """A folder that the long-lived container can write. It holds its HOME."""
        return state_folder(self.name(root))

    def logins(self, agent: str) -> Path:
        """The HOME in which `--login` ran. No container mounts it while an agent works."""
        return storage.home() / "logins" / agent

    def start(self, root: Path, git: Path, ports: Sequence[int] | None = None) -> None:
        """With `ports` None, it keeps those that it has."""
        storage.make_folder(self.state(root) / "home")
        self.engine.ensure(self.name(root), root, self._mounts(root, git), self.network, ports)
        self._started.add(root)

    async def launch(self, command: Command, box: Box) -> Launch:
        if box.root not in self._started:
            await asyncio.to_thread(self.start, box.root, box.git)
        return self._inside(command, box) if self._fits(command, box) else self._in_twin(command, box)

    def _fits(self, command: Command, box: Box) -> bool:
        mounted = (box.root, self.state(box.root))
        paths = (command.cwd or box.root, *command.write, *command.read)
        offline = command.needs_network and self.network == "none"
        # A hook is always a twin's: the index that it is shown is in the run's temporary folder.
        shadowed = "GIT_DIR" in command.env
        return not offline and not shadowed and all(any(map(path.is_relative_to, mounted)) for path in paths)

    def _inside(self, command: Command, box: Box) -> Launch:
        id, name, state = uuid4().hex, self.name(box.root), self.state(box.root)
        run, marks = [self.engine.program, "exec"], [id, str(state / f"{id}.done")]
        return Launch(
            [*run, *_options(command, box), name, "sh", "-c", _START, *marks, *command.argv],
            _environment(command, box, state / "home"),
            cleanup=["/bin/sh", "-c", _CLEAN_UP, marks[1], *run, name, "sh", "-c", _KILL, *marks],
        )

    def _in_twin(self, command: Command, box: Box) -> Launch:
        id, state = uuid4().hex, self.state(box.root)
        # A reviewer's CLI has no share in the HOME, where the developer could have left settings for it.
        reviews = command.needs_network and not any(path.is_relative_to(state) for path in command.write)
        mounts = [*(Mount(path, writable=False) for path in command.read if path.exists()), *map(Mount, command.write)]
        if reviews:
            mounts += [Mount(m.path, writable=False) for m in self._mounts(box.root, box.git) if m.path != state]
        else:
            mounts += [*self._mounts(box.root, box.git), Mount(box.temporary), Mount(command.cwd or box.root)]
        offline = command.needs_network and self.network == "none"
        # Not the other container's own: without root, Podman cannot join it.
        network = "bridge" if offline else self.network
        name = f"{self.name(box.root)}-{id[:8]}"
        start = self.engine.once(name, mounts, network, _options(command, box))
        return Launch(
            [*start, "sh", "-c", _START, id, "/dev/null", *command.argv],
            _environment(command, box, Path("/tmp") if reviews else state / "home"),
            cleanup=self.engine.removal(name),
        )

    def _mounts(self, root: Path, git: Path) -> list[Mount]:
        allowed = [
            Mount(path, writable)
            for names, writable in ((self.settings.allow_read, False), (self.settings.allow_write, True))
            for name in names
            if (path := Path(name).expanduser().resolve()).exists()
        ]
        history = [] if git.is_relative_to(root) else [Mount(git, writable=False)]
        return [*allowed, *history, Mount(root), Mount(self.state(root))]


def require_image(settings: Settings) -> None:
    """Before anything is made or paid for. Commands that only report do not need the engine to be running."""
    if settings.isolation in ENGINES:
        Container(settings).engine.image_id()


def _options(command: Command, box: Box) -> list[str]:
    return ["--interactive", f"--env={_CARRIER}", f"--workdir={command.cwd or box.root}"]


def _environment(command: Command, box: Box, home: Path) -> dict[str, str]:
    """The client's. The container gets only what is in the carrier."""
    host = box.environment()
    inside = {name: host[name] for name in (*_PASSED_ON, *box.pass_env) if name in host}
    inside |= {"HOME": str(home), **command.env}
    exports = " ".join(shlex.quote(f"{name}={value}") for name, value in inside.items() if name.isidentifier())
    return {**os.environ, "PATH": path_outside(box.root), MARKER: box.marker, _CARRIER: f"export {exports}"}
