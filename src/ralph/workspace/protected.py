"""Files that an agent can reach but must not change. They are put back, after a crash too."""

import os
import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from ralph import storage

_LIMIT = 20_000_000

Entry = list[int | str]
"""A mode and the content, or 0 and a link's target."""


class Protected:
    def __init__(self, folder: Path, paths: Sequence[Path], tell: Callable[[str], None]) -> None:
        self._saved = folder / "protected.json"
        self._displaced = folder / "displaced"
        self._paths = paths
        self._tell = tell
        self._depth = 0

    @contextmanager
    def guard(self) -> Iterator[None]:
        """Members of a panel overlap: the first one in saves, and the last one out restores."""
        if self._depth == 0:
            storage.save(self._saved, {"paths": self._paths, "files": _capture(self._paths)})
        self._depth += 1
        try:
            yield
        finally:
            self._depth -= 1
            if self._depth == 0:
                self.restore()

    def restore(self) -> None:
        if not (saved := storage.load(self._saved)):
            return
        wanted, found = saved["files"], _capture([Path(path) for path in saved["paths"]])
        changed = [Path(name) for name in sorted({*wanted, *found}) if wanted.get(name) != found.get(name)]
        # The change may have been the user's, so it is moved aside and not destroyed.
        aside = self._displaced / str(time.time_ns())
        for number, path in enumerate(changed):
            if os.path.lexists(path):
                shutil.move(path, storage.make_folder(aside) / f"{number}-{path.name}")
            if entry := wanted.get(str(path)):
                _put(path, entry)
        self._saved.unlink()
        if edited := [path for path in changed if str(path) in found]:
            names = ", ".join(map(str, edited))
            self._tell(f"Undid changes made during a pass to {names}. If they were yours, they are in {aside}.")


def _capture(paths: Sequence[Path]) -> dict[str, Entry]:
    files: dict[str, Entry] = {}
    for path in paths:
        if path.parent.is_symlink():
            files[str(path.parent)] = [0, os.readlink(path.parent)]
        elif path.is_symlink():
            files[str(path)] = [0, os.readlink(path)]
        elif path.is_dir():
            files |= _capture([child for child in path.iterdir() if child.suffix != ".sample"])
        elif path.is_file():
            with path.open("rb") as file:
                files[str(path)] = [path.stat().st_mode, file.read(_LIMIT).decode("latin-1")]
    return files


def _put(path: Path, entry: Entry) -> None:
    mode, content = int(entry[0]), str(entry[1])
    path.parent.mkdir(parents=True, exist_ok=True)
    if mode:
        storage.replace_file(path, content.encode("latin-1"))
        path.chmod(mode)
    else:
        path.symlink_to(content)
