"""Finding a CLI's program, and what must happen once before it runs confined."""

import asyncio
import os
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ralph.agents.seam import Stage
from ralph.errors import UsageError
from ralph.journal.events import Notice
from ralph.text import one_line
from ralph.workspace.container import Container
from ralph.workspace.isolation import Command, Unconfined
from ralph.workspace.process import Finished, Shell
from ralph.workspace.programs import find_installed, path_outside

_TIMEOUT = 300


@dataclass
class Program:
    argv: Sequence[str]
    unpacks: bool = False
    oldest: str | None = None
    updates: bool = False
    _prepared: bool = False
    _lock: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def prepare(self, stage: Stage) -> None:
        async with self._lock:
            if not self._prepared:
                await self._prepare(stage)
                self._prepared = True

    async def _prepare(self, stage: Stage) -> None:
        on_host = not isinstance(stage.shell.isolation, Container)
        if self.updates and on_host and not (updated := await self._ask(stage, "update")).ok:
            stage.record(Notice(f"`{self.argv[0]} update` failed: {one_line(updated.output)}"))
        if self.oldest or (self.unpacks and on_host):
            said = (await self._ask(stage, "--version")).output
            if self.oldest and _version(said) < _version(self.oldest):
                raise UsageError(f"CLAUDE_MIN_VERSION is {self.oldest}, and claude says {one_line(said)}. Upgrade it.")

    async def _ask(self, stage: Stage, argument: str) -> Finished:
        """On the host it is unconfined, and so is run far from the work tree's settings."""
        if isinstance(stage.shell.isolation, Container):
            return await stage.shell.run(Command([*self.argv, argument], _TIMEOUT))
        if Path(self.argv[0]).resolve().is_relative_to(stage.root):
            raise UsageError(f"{self.argv[0]} is in the work tree, where an agent can replace it. Use one outside.")
        async with Shell(Unconfined(), stage.shell.box) as shell:
            env = {"PWD": "/", "PATH": path_outside(stage.root)}
            return await shell.run(Command([*self.argv, argument], _TIMEOUT, Path("/"), env=env))


def _version(text: str) -> tuple[int, ...]:
    found = re.search(r"(?m)^v?(\d+(?:\.\d+)*)", text)
    return tuple(map(int, found[1].split("."))) if found else ()


def find(command: str, *, on_host: bool) -> list[str]:
    """By its full path, so that nothing an agent adds to PATH's folders later can take its place."""
    try:
        words = [command] if os.path.isfile(command) else shlex.split(command)
    except ValueError as error:
        raise UsageError(f"Cannot read the command {one_line(command)}: {error}.") from error
    if not on_host and words:
        return words
    if not (path := words and find_installed(os.path.expanduser(words[0]))):
        raise UsageError(f"{one_line(command) or 'The command'} is not on PATH. Install it, or choose another --agent.")
    return [os.path.abspath(path), *words[1:]]
