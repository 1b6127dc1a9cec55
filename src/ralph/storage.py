"""Ralph's own files: versioned, private to the user, and safe against a kill at any instant."""

import errno
import fcntl
import json
import os
import shutil
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path
from typing import Any

from ralph.errors import UsageError

Record = dict[str, Any]


def is_disk_full(error: BaseException) -> bool:
    if name := getattr(error, "sqlite_errorname", None):
        return bool(name.startswith(("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_CANTOPEN")))
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)


def home() -> Path:
    return Path(os.environ.get("RALPH_HOME") or "~/.ralph").expanduser().resolve()


def make_folder(path: Path) -> Path:
    if path.is_dir():
        return path
    if path.is_relative_to(home()):
        home().mkdir(mode=0o700, parents=True, exist_ok=True)
    path.mkdir(parents=True, exist_ok=True)
    return path


def remove_folder(path: Path) -> None:
    """If it is there. Tools such as Go leave folders that are read-only."""
    try:
        shutil.rmtree(path)
    except PermissionError:
        for parent, names, _ in os.walk(path):
            for folder in (Path(parent, name) for name in names if not Path(parent, name).is_symlink()):
                folder.chmod(0o700)
        shutil.rmtree(path)
    except FileNotFoundError:
        if path.exists():
            raise


def replace_file(path: Path, data: bytes) -> None:
    """Write all or nothing. A link at `path` is replaced, not followed."""
    draft = path.with_name(f".ralph-draft-{os.getpid()}-{threading.get_ident()}")
    draft.unlink(missing_ok=True)
    try:
        with draft.open("xb") as file:
            file.write(data)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def save(path: Path, record: Mapping[str, object], version: int = 1) -> None:
    make_folder(path.parent)
    replace_file(path, json.dumps({"v": version, **record}, default=str).encode())


def load(path: Path, version: int = 1) -> Record | None:
    try:
        return _parse(path.read_bytes(), str(path), version)
    except FileNotFoundError:
        return None


def _parse(data: bytes, where: str, version: int) -> Record:
    try:
        record: Record = json.loads(data)
        newer = record.pop("v") > version
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise UsageError(f"{where} is damaged. Repair it, or move it away to go on without it.") from error
    if newer:
        raise UsageError(f"{where} was written by a newer Ralph. Upgrade ralph-pipeline.")
    return record


class Lines:
    """An append-only JSONL file. A last line without its newline was never written."""

    def __init__(self, path: Path, version: int = 1) -> None:
        self.path = path
        self.version = version

    def __iter__(self) -> Iterator[Record]:
        return (record for _, record in self.since(0))

    def since(self, offset: int) -> Iterator[tuple[int, Record]]:
        """The records after `offset`, each with the offset of the next, for following a file as it is written."""
        if self.path.exists():
            with self.path.open("rb") as file:
                file.seek(offset)
                for line in takewhile(lambda line: line.endswith(b"\n"), file):
                    record = _parse(line, f"{self.path}, at byte {offset},", self.version)
                    yield (offset := offset + len(line)), record

    def append(self, record: Mapping[str, object], *, durable: bool = False) -> None:
        line = json.dumps({"v": self.version, **record}, ensure_ascii=False).encode(errors="replace") + b"\n"
        if not self.path.exists():
            make_folder(self.path.parent)
        with self.path.open("a+b") as file:
            _drop_torn_line(file.fileno())
            file.write(line)
            file.flush()
            if durable:
                os.fsync(file.fileno())


def _drop_torn_line(descriptor: int) -> None:
    end = os.fstat(descriptor).st_size
    while end and os.pread(descriptor, 1, end - 1) != b"\n":
        start = max(0, end - 65536)
        end = start + os.pread(descriptor, end - start, start).rfind(b"\n") + 1
        os.ftruncate(descriptor, end)


@contextmanager
def locked(path: Path, *, wait: bool = True) -> Iterator[None]:
    """Hold a lock that dies with its process. Without `wait`, a held lock raises `BlockingIOError`."""
    make_folder(path.parent)
    with path.open("a") as file:
        fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        yield
