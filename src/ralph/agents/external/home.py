"""A CLI's folder for one conversation.

A CLI must write its folder, and its commands can write whatever it can. So it never gets the user's own: it gets a
new one at each start, with copies of the user's settings and login and the conversation's transcript.
"""

import json
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from ralph import storage
from ralph.errors import ToolError, UsageError
from ralph.text import MAX_TEXT_BYTES, read_text
from ralph.workspace.files import open_inside, read_inside, replace_inside

_STRING_OR_COMMENT = re.compile(r'("(?:[^"\\]|\\.)*")|//[^\n]*|/\*[\s\S]*?\*/')


@dataclass(frozen=True)
class Layout:
    """Names are within `folder`, and may be globs."""

    folder: str = "state"
    """Under the user's home folder, and under the conversation's."""
    variable: str = ""
    """With which the user may have moved it."""
    below_variable: str = ""
    settings: tuple[str, ...] = ()
    logins: tuple[str, ...] = ()
    """JSON files that the CLI rewrites when it renews a token."""
    reads: tuple[str, ...] = ()
    """What it uses in place, such as scripts that its settings name."""
    transcript: tuple[str, ...] = ()

    def users(self) -> Path:
        moved = os.environ.get(self.variable)
        return Path(moved, self.below_variable).absolute() if moved else Path.home() / self.folder


class Home:
    def __init__(self, root: Path, layout: Layout, users: Path) -> None:
        self.root = root
        self.folder = root / layout.folder
        self.users = users
        self._layout = layout

    @property
    def reads(self) -> list[Path]:
        return [path for pattern in self._layout.reads for path in self.users.glob(pattern)]

    def furnish(self) -> None:
        self.clear()
        storage.make_folder(self.folder)
        self.root.chmod(0o700)
        for pattern in (*self._layout.settings, *self._layout.logins):
            for path in filter(Path.is_file, self.users.glob(pattern)):
                self._copy_in(path)

    def clear(self) -> None:
        """Leave only the transcript. A killed run may have left a renewed login, which is saved first."""
        if self.root.is_symlink():
            self.root.unlink()
        if self.root.exists():
            self.share_logins()
            _keep_only(self.root, [(*Path(self._layout.folder).parts, name) for name in self._layout.transcript])

    def share_logins(self) -> None:
        """The newer of each pair wins, since renewing a token can revoke the one before."""
        for name in self._layout.logins:
            with suppress(OSError, ToolError, ValueError), open_inside(self.root, self.folder / name) as own:
                users = (self.users / name).resolve()
                age = users.stat().st_mtime_ns - os.fstat(own.fileno()).st_mtime_ns
                if age > 0:
                    self._copy_in(self.users / name)
                elif age < 0 and _is_renewal(data := own.read(MAX_TEXT_BYTES), users.read_bytes()):
                    replace_inside(users.parent, users.name, data)

    def _copy_in(self, source: Path) -> None:
        changed = source.stat().st_mtime_ns
        copy = self.write(source.name, source.read_bytes())
        os.utime(copy, ns=(changed, changed), follow_symlinks=False)

    def write(self, name: str, data: bytes | str) -> Path:
        replace_inside(self.root, self.folder / name, data.encode(errors="replace") if isinstance(data, str) else data)
        return self.folder / name

    def read(self, name: str) -> bytes:
        return read_inside(self.root, self.folder / name, MAX_TEXT_BYTES) or b""

    def users_settings(self, name: str) -> dict[str, Any]:
        """One of the user's JSON files, in which the CLIs allow comments."""
        path = self.users / name
        try:
            settings = json.loads(
                _STRING_OR_COMMENT.sub(r"\1", read_text(path) if path.exists() else "").strip() or "{}"
            )
        except ValueError as error:
            raise UsageError(f"{path} is not valid JSON: {error}. Repair it.") from error
        if not isinstance(settings, dict):
            raise UsageError(f"{path} does not hold a JSON object. Repair it.")
        return settings


class Tail:
    """The lines that are added to a CLI's own logs."""

    def __init__(self, home: Home, pattern: str, *, from_start: bool = False) -> None:
        self._home = home
        self._pattern = pattern
        self._read = {} if from_start else {path: path.lstat().st_size for path in home.folder.glob(pattern)}

    def __iter__(self) -> Iterator[str]:
        for path in sorted(self._home.folder.glob(self._pattern)):
            with suppress(OSError, ToolError), open_inside(self._home.root, path) as file:
                file.seek(self._read.get(path, 0))
                while (line := file.readline()).endswith(b"\n"):
                    self._read[path] = file.tell()
                    yield line.decode(errors="replace")


def _is_renewal(new: bytes, old: bytes) -> bool:
    """Not a half-written file, a logout, or an added provider."""
    after, before = json.loads(new), json.loads(old)
    return isinstance(after, dict) and isinstance(before, dict) and after != before and after.keys() == before.keys()


def _keep_only(folder: Path, kept: list[tuple[str, ...]]) -> None:
    for path in folder.iterdir():
        below = [parts[1:] for parts in kept if fnmatchcase(path.name, parts[0])]
        if path.is_symlink() or not (path.is_dir() or () in below):
            path.unlink()
        elif not below:
            shutil.rmtree(path)
        elif () not in below:
            _keep_only(path, below)
