"""The user's files that describe the work. An agent can delete them, or swap one for a link."""

from contextlib import suppress
from pathlib import Path

from ralph import storage
from ralph.errors import ToolError, UsageError
from ralph.text import decode
from ralph.work.tasklist import MAX_BYTES
from ralph.workspace.files import inside, open_inside, replace_inside

KEPT = "kept.json"


def read_bytes(root: Path, path: str) -> bytes | None:
    """None if there is no such file."""
    try:
        with open_inside(root, path) as file:
            return file.read(MAX_BYTES + 1)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except PermissionError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from error
    except ToolError as error:
        raise UsageError(f"{error} The work's files must be plain files in the project.") from error


def read(root: Path, path: str | None) -> str:
    return decode(read_bytes(root, path) or b"", path, MAX_BYTES).strip() if path else ""


def write(root: Path, path: str, data: bytes) -> None:
    """Never through a link: Ralph is not confined, and one could lead to a git hook."""
    try:
        if inside(root, path) != Path(path):
            raise ToolError(f"{path} is a link, or is reached through one.")
        replace_inside(root, path, data)
    except (PermissionError, IsADirectoryError, NotADirectoryError) as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}.") from error
    except ToolError as error:
        raise UsageError(f"{error} The work's files must be plain files in the project.") from error


class Shelf:
    """Copies, outside the work tree, of the files as they were last seen. They last until a command ends in order."""

    def __init__(self, root: Path, folder: Path) -> None:
        self._root = root
        self._path = folder / KEPT
        saved = (storage.load(self._path) or {}).get("files", {})
        self.copies: dict[str, bytes] = {path: text.encode("latin-1") for path, text in saved.items()}

    def keep(self, copies: dict[str, bytes]) -> None:
        if copies != self.copies:
            storage.save(self._path, {"files": {path: data.decode("latin-1") for path, data in copies.items()}})
            self.copies = copies

    def restore(self) -> list[str]:
        """Put back those that are gone or empty, and name them."""
        lost = [path for path in self.copies if not (read_bytes(self._root, path) or b"").strip()]
        for path in lost:
            write(self._root, path, self.copies[path])
        return lost

    def clear(self) -> None:
        self.copies = {}
        with suppress(FileNotFoundError):
            self._path.unlink()
