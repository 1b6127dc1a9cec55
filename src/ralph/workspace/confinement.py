"""Isolation by the operating system: Landlock on Linux, Seatbelt on macOS."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from importlib.machinery import EXTENSION_SUFFIXES
from importlib.util import find_spec
from pathlib import Path

from ralph.config.options.isolation import IsolationOptions
from ralph.errors import UsageError
from ralph.workspace import caches, policy
from ralph.workspace.isolation import Box, Command, Launch

_DENIAL = re.compile(r"(?i)permission denied|operation not permitted|\bEACCES\b|\bEPERM\b")
_NOT_INSTALLED = "nono-py is not installed for this Python"
HINT = (
    "Ralph confines commands: they can write to the work tree and $TMPDIR, and cannot read credentials. "
    "The user can allow more with the settings allow_write, allow_read, pass_env and network."
)


def extension() -> Path | None:
    """nono's compiled module, found without importing it."""
    package = find_spec("nono_py")
    folders = package.submodule_search_locations or [] if package else []
    files = (Path(folder, "_nono_py" + suffix) for folder in folders for suffix in EXTENSION_SUFFIXES)
    return next((file for file in files if file.exists()), None)


def looks_denied(output: str) -> bool:
    return bool(_DENIAL.search(output))


def why_unavailable() -> str | None:
    if not extension():
        return _NOT_INSTALLED
    import nono_py

    return None if nono_py.is_supported() else nono_py.support_info().details


def unavailable(reason: str) -> UsageError:
    return UsageError(f"Commands cannot be confined here ({reason}). To run without that, pass --isolation none.")


class Confined:
    def __init__(self, options: IsolationOptions) -> None:
        self._options = options
        self._extension = extension()
        if not self._extension:
            raise unavailable(_NOT_INSTALLED)

    async def launch(self, command: Command, box: Box) -> Launch:
        inside = f"{box.root}/"
        if exposed := next((path for path in self._hidden if f"{path}/".startswith(inside)), None):
            raise UsageError(f"The work tree holds {exposed}, which cannot be hidden there. Move one of them.")
        shared, cache = self._writable, caches.furnish_own_cache(box.marker)
        rules = {
            "extension": str(self._extension),
            "read": [*self._readable, *map(str, (box.git, *command.read))],
            "write": [*shared, *map(str, (box.root, box.temporary, cache, *command.write))],
            "network": command.needs_network or self._options.network == "open",
        }
        env = {
            **box.environment(),
            **policy.temporary_variables(box.temporary),
            "XDG_CACHE_HOME": str(cache),
            **command.env,
        }
        return Launch(command.argv, env, rules)

    @cached_property
    def _hidden(self) -> set[str]:
        named = set(_real([*policy.hidden_paths(), *self._options.hide]))
        return {str(path) for path in named.difference(_real(self._options.allow_read)) if os.path.exists(path)}

    @cached_property
    def _readable(self) -> list[str]:
        ancestors = {str(parent) for path in self._hidden for parent in Path(path).parents}
        return [*_all_but("/", self._hidden, ancestors), *map(str, _real(self._options.allow_read))]

    @cached_property
    def _writable(self) -> list[str]:
        paths = _real([*caches.cache_paths(), *self._options.allow_write])
        return [*policy.DEVICES, *(str(path) for path in paths if path.exists())]


def _real(paths: Iterable[Path | str]) -> Iterator[Path]:
    return (Path(os.path.realpath(os.path.expanduser(path))) for path in paths)


def _all_but(folder: str, hidden: set[str], ancestors: set[str]) -> Iterator[str]:
    """Rules can only allow, so a path is hidden by allowing its siblings and those of its ancestors."""
    if folder not in ancestors:
        yield folder
        return
    with suppress(OSError), os.scandir(folder) as entries:
        # A rule on a link would allow its target, which may be hidden.
        for entry in [entry for entry in entries if entry.path not in hidden and not entry.is_symlink()]:
            yield from _all_but(entry.path, hidden, ancestors)
