"""A sandbox's files that git does not see, such as an edited `.env`. No commit keeps them when the sandbox goes."""

import os
import shutil
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import mkdtemp

from ralph import storage
from ralph.workspace import loop_files
from ralph.workspace.litter import is_litter
from ralph.workspace.sandbox import Sandbox

_BUILT = frozenset("build dist out target coverage htmlcov .cache .gradle .next .nuxt .svelte-kit .turbo".split())
_MARKS = frozenset({"CACHEDIR.TAG", "pyvenv.cfg"})


def set_aside(sandbox: Sandbox) -> Path | None:
    """Copy those that were made or changed since set-up to a folder of their own, and return it."""
    if not sandbox.exists or not (files := list(_changed(sandbox))):
        return None
    removed = storage.make_folder(sandbox.repository.state / "removed")
    folder = Path(mkdtemp(prefix=f"{sandbox.name}-{time.strftime('%Y%m%d')}-", dir=removed))
    for file in files:
        target = folder / file.relative_to(sandbox.path)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(file, target, follow_symlinks=False)
    return folder


def _changed(sandbox: Sandbox) -> Iterator[Path]:
    since = sandbox.prepared or sandbox.created
    for code, name in sandbox.git.status(ignored=True):
        if code in ("!!", "??") and name.removeprefix(loop_files.ASIDE) not in loop_files.NAMES:
            yield from (file for file in _files(sandbox.path, name) if file.lstat().st_ctime > since)


def _files(root: Path, name: str) -> Iterator[Path]:
    """All at or under `name` but litter and build output."""
    path = root / name
    if is_litter(name):
        return
    if path.is_symlink() or path.is_file():
        yield path
    elif path.is_dir() and path.name not in _BUILT and _MARKS.isdisjoint(children := os.listdir(path)):
        for child in children:
            yield from _files(root, os.path.join(name, child))
