"""The documents that roles write, such as `spec.md`. They are part of the request, and are never committed.

A sandbox shows each in its root, where the user may edit it and an agent's edits are undone. The run keeps a copy.
"""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from ralph import storage
from ralph.text import digest, read_text
from ralph.workspace import loop_files
from ralph.workspace.sandbox import Sandbox

if TYPE_CHECKING:
    from ralph.workspace.workspace import Workspace

_FILE = "documents.json"


@dataclass
class _Kept:
    texts: dict[str, str] = field(default_factory=dict)
    requests: list[str] = field(default_factory=list)
    """Digests of each wording that the request has had while these documents went with it."""

    @classmethod
    def load(cls, folder: Path) -> "_Kept":
        return cls(**storage.load(folder / _FILE) or {})

    def save(self, folder: Path) -> None:
        storage.save(folder / _FILE, vars(self))


def _place(sandbox: Sandbox | None, folder: Path, name: str) -> Path:
    return sandbox.path / (name if name in sandbox.local else loop_files.ASIDE + name) if sandbox else folder / name


def names(folder: Path) -> list[str]:
    return list(_Kept.load(folder).texts)


def protected(sandbox: Sandbox) -> list[Path]:
    return [_place(sandbox, sandbox.run_folder, name) for name in names(sandbox.run_folder)]


def read(sandbox: Sandbox | None, folder: Path) -> dict[str, str]:
    """With the user's edits. One that the user emptied is left out."""
    texts = _Kept.load(folder).texts
    for name in texts:
        if (path := _place(sandbox, folder, name)).exists():
            texts[name] = read_text(path).strip()
    return {name: text for name, text in texts.items() if text}


def with_documents(sandbox: Sandbox | None, folder: Path, request: str, *, given: bool) -> str:
    """What the developer and the reviewer get. A `given` request that is a new one leaves the documents behind."""
    kept = _Kept.load(folder)
    if not kept.texts:
        return request
    if given and digest(request) not in kept.requests:
        _Kept().save(folder)
        return request
    texts = read(sandbox, folder)
    _Kept({**dict.fromkeys(kept.texts, ""), **texts}, [*dict.fromkeys([*kept.requests, digest(request)])]).save(folder)
    return "\n\n".join([request, *(f"<{name}>\n{text}\n</{name}>" for name, text in texts.items())]).strip()


def show(workspace: "Workspace", folder: Path, name: str, text: str) -> Path:
    """Write a file for the user. If the project has one of that name, it gets a prefix."""
    if (sandbox := workspace.sandbox) and name not in sandbox.local:
        taken = os.path.lexists(sandbox.path / name) or workspace.git("ls-tree", "--name-only", "HEAD", "--", name)
        if not taken and not (sandbox.path / (loop_files.ASIDE + name)).exists():
            workspace.sandbox = sandbox.saved(local=(*sandbox.local, name))
    path = _place(workspace.sandbox, folder, name)
    if sandbox:
        workspace.snapshots.leave_out([path.name])
    loop_files.write(path, text.strip().encode(errors="replace") + b"\n")
    return path


def keep(workspace: "Workspace", folder: Path, name: str, text: str, *, replaces: Sequence[str] = ()) -> Path:
    """As `show`, and from now on it goes with the request."""
    path, kept = show(workspace, folder, name, text), _Kept.load(folder)
    texts = {other: old for other, old in kept.texts.items() if other not in replaces}
    request = read_text(folder / loop_files.REQUEST).strip() if (folder / loop_files.REQUEST).exists() else ""
    _Kept({**texts, name: text.strip()}, [*dict.fromkeys([*kept.requests, digest(request)])]).save(folder)
    return path
