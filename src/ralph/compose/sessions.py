"""`composition.json`: a composition at a glance, and what `composer resume` needs. Reading it imports nothing heavy."""

import json
import re
import time
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ralph import storage
from ralph.config.option import options_of
from ralph.config.settings import Settings
from ralph.errors import UsageError
from ralph.secrets import is_credential
from ralph.text import digest, one_line
from ralph.workspace.removal import remove_sandbox
from ralph.workspace.repository import Repository
from ralph.workspace.sandbox import hold, is_busy, lookup

FILE = "composition.json"


@dataclass(frozen=True)
class Session:
    name: str
    """The run's, which is the sandbox's. That of a composition in a checkout begins with @."""
    composition: str
    title: str
    role: str | None = None
    issue: str | None = None
    base: str | None = None
    flags: dict[str, Any] = field(default_factory=dict)
    state: str = "running"
    """`running`, `paused`, `complete`, or the label of the outcome that stopped it."""
    steps: dict[str, str] = field(default_factory=dict)
    reason: str = ""
    pull_request: str | None = None
    updated: float = 0.0

    @classmethod
    def load(cls, folder: Path) -> "Session | None":
        record = storage.load(folder / FILE)
        return cls(**record) if record else None

    def save(self, folder: Path) -> None:
        storage.save(folder / FILE, {**vars(self), "updated": time.time()})

    @property
    def step(self) -> str:
        """The first that is not over."""
        return next((name for name, state in self.steps.items() if state not in ("done", "skipped")), "")


def lasting_flags(settings: Settings) -> dict[str, Any]:
    """Those that a resumed composition keeps. A key is never written down."""
    kept = {declared.name for declared, option in options_of(Settings) if option.stored} - {"headless"} | {"pr"}
    flags = json.loads(json.dumps(settings.given, default=lambda v: str(v) if isinstance(v, Path) else vars(v)))
    return {name: value for name, value in flags.items() if name in kept and not is_credential(name, str(value))}


def list_sessions(repository: Repository) -> list[Session]:
    """The latest first."""
    found = []
    for file in repository.run_folder("").glob(f"*/{FILE}"):
        if session := Session.load(file.parent):
            died = session.state == "running" and not is_busy(repository, file.parent)
            found.append(replace(session, state="interrupted") if died else session)
    return sorted(found, key=lambda session: -session.updated)


def find_session(repository: Repository, name: str | None) -> Session:
    """By name or unique prefix. Without one: that of this sandbox, or else the only one that is unfinished."""
    sessions, here = list_sessions(repository), lookup(repository)
    if name in (None, ".") and here:
        name = here.name
    if name is None:
        matches = [session for session in sessions if session.state != "complete"] or sessions
    else:
        prefix = "@" if name == "." else name
        matches = [s for s in sessions if s.name == name] or [s for s in sessions if s.name.startswith(prefix)]
    if len(matches) > 1:
        raise UsageError(f"Name one of {one_line(', '.join(session.name for session in matches), 400)}.")
    if not matches:
        raise UsageError(f"There is no composition {one_line(name or 'here')}. See `composer sessions`.")
    return matches[0]


def remove_session(repository: Repository, name: str, *, keep_branch: bool = False, force: bool = False) -> Path | None:
    """With its sandbox, under the rules of `remove_sandbox`. A checkout is left as it is."""
    if sandbox := None if name.startswith("@") else lookup(repository, name):
        return remove_sandbox(sandbox, keep_branch=keep_branch, force=force)
    with hold(repository, repository.run_folder(name)):
        (repository.run_folder(name) / FILE).unlink(missing_ok=True)
    return None


def name_for(request: str, issue: str | None = None) -> str:
    """The same request, or issue, always gets the same sandbox, so that the same command carries on."""
    if issue:
        return f"issue-{issue.rpartition('/')[2]}-{digest(issue)[:4]}"
    words = re.findall(r"[a-z0-9]{1,16}", request.strip()[:200].partition("\n")[0].lower())
    return "-".join([*words[:4], digest(request.strip())[:6]])
