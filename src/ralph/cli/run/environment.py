"""The user's own shell script, for the variables that it sets."""

import os
import subprocess
import sys
from pathlib import Path

from ralph.errors import UsageError
from ralph.workspace.programs import find_installed

_SECONDS = 60


def take_shell_init(script: Path) -> None:
    if not script.is_file():
        print(f"ralph: Skipped $RALPH_SHELL_INIT_FILE, as there is no {script}.", file=sys.stderr)
        return
    shell = "zsh" if "zsh" in script.name else "bash"
    argv = [
        find_installed(shell) or f"/bin/{shell}",
        "-c",
        '. "$1" >&2; exec /usr/bin/env -0',
        shell,
        str(script.resolve()),
    ]
    try:
        done = subprocess.run(argv, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, timeout=_SECONDS, check=True)
    except (OSError, subprocess.SubprocessError) as error:
        raise UsageError(
            f"{shell} could not read {script} to its end. Fix it, or unset RALPH_SHELL_INIT_FILE."
        ) from error
    os.environb.update(entry.partition(b"=")[::2] for entry in done.stdout.split(b"\0") if b"=" in entry[1:])
