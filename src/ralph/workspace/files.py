"""Files in a tree that an agent can write, where any name may be a link to somewhere else."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO
from uuid import uuid4

from ralph.errors import Denied, ToolError
from ralph.text import one_line


def inside(root: Path, path: str | Path) -> Path:
    """`path` relative to `root`, with links followed. Raises `Denied` if it leads out."""
    try:
        resolved = Path(os.path.realpath(root / path))
    except ValueError as error:
        raise ToolError(f"{one_line(repr(path))} is not a path.") from error
    if not resolved.is_relative_to(root) or str(path).startswith("~/"):
        raise Denied(f"{one_line(str(path))} is outside the workspace.")
    return resolved.relative_to(root)


@contextmanager
def _parent(root: Path, path: str | Path, *, create: bool = False) -> Iterator[tuple[int, str]]:
    """The file's folder and name. No link is followed after the check, since a background process could swap one in."""
    *folders, name = inside(root, path).parts or (".",)
    parent = os.open(root, os.O_RDONLY | os.O_DIRECTORY)
    try:
        for folder in folders:
            if create and not os.access(folder, os.F_OK, dir_fd=parent):
                os.mkdir(folder, dir_fd=parent)
            child = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=parent)
            os.close(parent)
            parent = child
        yield parent, name
    finally:
        os.close(parent)


def open_inside(root: Path, path: str | Path) -> BinaryIO:
    with _parent(root, path) as (parent, name):
        descriptor = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=parent)
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise ToolError(f"{one_line(str(path))} is not a regular file.")
    return open(descriptor, "rb")


def replace_inside(root: Path, path: str | Path, data: bytes) -> None:
    """Write all or nothing, and keep the file's mode."""
    draft = f".ralph-draft-{uuid4().hex}"
    with _parent(root, path, create=True) as (parent, name):
        try:
            with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666, dir_fd=parent), "wb") as file:
                file.write(data)
                with suppress(FileNotFoundError):
                    os.fchmod(file.fileno(), stat.S_IMODE(os.stat(name, dir_fd=parent).st_mode))
            os.replace(draft, name, src_dir_fd=parent, dst_dir_fd=parent)
        finally:
            with suppress(FileNotFoundError):
                os.unlink(draft, dir_fd=parent)


def read_inside(root: Path, path: str | Path, limit: int) -> bytes | None:
    """Up to `limit` bytes, or None if there is no such file in the tree."""
    try:
        with open_inside(root, path) as file:
            return file.read(limit)
    except (OSError, ToolError):
        return None


def remove_inside(root: Path, folder: str | Path, name: str) -> None:
    """Remove a file, or a link without following it."""
    with _parent(root, Path(folder) / f".ralph-draft-{uuid4().hex}") as (parent, _):
        os.unlink(name, dir_fd=parent)
