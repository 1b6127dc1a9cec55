"""The user's own programs, which run unconfined."""

import shutil
from pathlib import Path

from ralph.work.places import project_root
from ralph.workspace.programs import path_outside


def find_program(name: str) -> str | None:
    """Never one in the checkout, where an agent may have put it."""
    return shutil.which(name, path=path_outside(project_root(Path.cwd())))
