"""Where the programs that run outside the confinement are looked for."""

import os
import shutil
from functools import lru_cache
from pathlib import Path


def project_root(start: Path) -> Path:
    return next((folder for folder in (start, *start.parents) if (folder / ".git").exists()), start).resolve()


def find_installed(program: str) -> str | None:
    return shutil.which(program, path=users_path())


def users_path() -> str:
    """PATH without the work tree that Ralph was started in, where an agent may have worked before."""
    root = project_root(Path.cwd())
    return path_outside(root) if (root / ".git").exists() else path_outside()


def path_outside(*trees: Path) -> str:
    """PATH without these work trees. An activated virtualenv there would let an agent supply `git`, `gpg` or `ssh`."""
    return _without(os.environ.get("PATH", os.defpath), trees)


@lru_cache(maxsize=256)
def _without(path: str, trees: tuple[Path, ...]) -> str:
    inside = tuple(os.path.realpath(tree) + os.sep for tree in trees)
    folders = (folder for folder in path.split(os.pathsep) if os.path.isabs(folder))
    return os.pathsep.join(
        folder
        for folder in folders
        if not any((form + os.sep).startswith(inside) for form in (folder, os.path.realpath(folder)))
    )
