"""Finding a program that the user installed, before there is a workspace."""

import shutil
from pathlib import Path

from ralph.workspace.programs import path_outside


def users_path() -> str:
    """PATH without the work tree that Ralph was started in, where an agent may have worked before."""
    here = Path.cwd()
    return path_outside(*[folder for folder in (here, *here.parents) if (folder / ".git").exists()][:1])


def find_installed(program: str) -> str | None:
    return shutil.which(program, path=users_path())
