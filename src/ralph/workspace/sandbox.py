"""Sandboxes: worktrees on branches of their own. Commands that only report import nothing heavier than this."""

import os
import re
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from ralph import storage
from ralph.errors import UsageError
from ralph.text import digest, one_line
from ralph.workspace.git import Git
from ralph.workspace.repository import Repository

_NAME = re.compile(r"\w[\w.+-]{0,79}")


@dataclass(frozen=True)
class Sandbox:
    repository: Repository
    name: str
    path: Path
    branch: str
    base: str
    """A branch, or whatever other revision it was made from."""
    directory: Path | None = None
    """Its git directory. None until the worktree is complete."""
    owns_branch: bool = True
    setup: str | None = None
    """The set-up command that has run in it."""
    local: tuple[str, ...] = ()
    """Untracked files that were copied in or that set-up left. They are never committed."""
    ready: bool = False
    created: float = 0.0
    prepared: float = 0.0
    """When its files had been copied and first set up."""

    @property
    def git(self) -> Git:
        return Git(self.path, self.directory)

    @property
    def exists(self) -> bool:
        return bool(self.directory and self.directory.is_dir() and self.path.is_dir())

    @property
    def run_folder(self) -> Path:
        return self.repository.run_folder(self.name)

    @property
    def record(self) -> Path:
        return _records(self.repository) / f"{self.name}.json"

    def saved(self, **changes: object) -> "Sandbox":
        sandbox = replace(self, **changes)  # type: ignore[arg-type]
        storage.save(self.record, {name: value for name, value in vars(sandbox).items() if name != "repository"})
        return sandbox


def _records(repository: Repository) -> Path:
    return repository.state / "sandboxes"


def _load(repository: Repository, file: Path) -> Sandbox | None:
    if not (record := storage.load(file)):
        return None
    record |= {"path": Path(record["path"]), "local": tuple(record["local"])}
    record["directory"] = record["directory"] and Path(record["directory"])
    return Sandbox(repository, **record)


def list_sandboxes(repository: Repository) -> list[Sandbox]:
    return [found for file in sorted(_records(repository).glob("*.json")) if (found := _load(repository, file))]


def sandboxes_folder(repository: Repository) -> Path:
    return repository.main.with_name(repository.main.name + "-sandboxes")


def check_name(name: str) -> str:
    if not _NAME.fullmatch(name) or ".." in name or name.endswith((".", ".lock")):
        raise UsageError(f"{one_line(repr(name), 90)} cannot name a sandbox. Use up to 80 letters, digits, - and _.")
    return name


def name_for_branch(branch: str) -> str:
    return re.sub(r"[^\w.+-]+", "-", branch.removeprefix("sandbox/")).strip("-.")


def lookup(repository: Repository, name: str | None = None, branch: str | None = None) -> Sandbox | None:
    """By exact name, else by branch, else the one that the command runs in."""
    if name is not None:
        return _load(repository, _records(repository) / f"{check_name(name)}.json")
    found = (s for s in list_sandboxes(repository) if (s.branch == branch if branch else s.path == repository.git.root))
    return next(found, None)


def find_sandbox(repository: Repository, name: str | None = None, branch: str | None = None) -> Sandbox:
    """As `lookup`, and by a unique prefix."""
    name = None if name == "." else name
    if found := lookup(repository, name, branch):
        return found
    if name is None and not branch:
        raise UsageError("Name a sandbox, or run this inside one. `sandbox list` shows them.")
    matches = [sandbox for sandbox in list_sandboxes(repository) if name and sandbox.name.startswith(name)]
    if len(matches) > 1:
        raise UsageError(f"{name} could be {', '.join(sandbox.name for sandbox in matches)}. Give more of the name.")
    if not matches:
        wanted = name or f"--branch {one_line(branch or '')}"
        raise UsageError(f"There is no sandbox {wanted}. See `sandbox list`, or create it with --context.")
    return matches[0]


def marker_of(root: Path) -> str:
    """Stands for a work tree among all that share this RALPH_HOME."""
    return digest(root, storage.home())


def _lock(repository: Repository, root: Path) -> Path:
    return repository.state / "locks" / digest(root)


@contextmanager
def hold(repository: Repository, root: Path) -> Iterator[None]:
    with ExitStack() as stack:
        # `is_busy` takes the lock for an instant, which should not turn a run away.
        for last in (False, False, True):
            try:
                stack.enter_context(storage.locked(_lock(repository, root), wait=False))
                break
            except BlockingIOError:
                if last:
                    raise UsageError(f"Another command is working in {root}. Wait for it, or stop it.") from None
                time.sleep(0.02)
        # Only for `holder`. A full disk must not keep a command from starting, least of all one that frees space.
        with suppress(OSError):
            _lock(repository, root).write_text(f"{os.getpid()}\n")
        yield


def is_busy(repository: Repository, root: Path) -> bool:
    try:
        if _lock(repository, root).exists():
            with storage.locked(_lock(repository, root), wait=False):
                pass
    except BlockingIOError:
        return True
    return False


def holder(repository: Repository, root: Path) -> int | None:
    """The process that holds `root`, if one does."""
    written = _lock(repository, root).read_text() if is_busy(repository, root) else ""
    return int(written) if written.endswith("\n") else None


def is_running(sandbox: Sandbox) -> bool:
    """Between its steps, a composition holds only the run's folder."""
    return is_busy(sandbox.repository, sandbox.path) or is_busy(sandbox.repository, sandbox.run_folder)
