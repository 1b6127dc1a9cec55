"""Where the programs that run outside the confinement are looked for."""

import os
from functools import lru_cache
from pathlib import Path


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
