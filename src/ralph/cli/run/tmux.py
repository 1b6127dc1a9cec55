"""`--monitor`: the loop on the left and its dashboard on the right."""

import os
import shlex
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from ralph.cli.dispatch import Invocation
from ralph.cli.output import has_terminal, say
from ralph.errors import UsageError
from ralph.outcome import Outcome
from ralph.storage import home
from ralph.text import one_line
from ralph.workspace.programs import find_installed

# -P keeps a project's own `ralph` folder or module from being run instead.
_RALPH = (sys.executable, "-P", "-m", "ralph")


def is_inside() -> bool:
    return bool(os.environ.get("TMUX"))


def run_in_session(invocation: Invocation) -> int:
    """The same command, in a tmux server of its own: one that already runs would not have the user's variables."""
    server = (_program(), "-L", f"ralph-{os.getpid()}")
    if not has_terminal():
        raise UsageError("--monitor needs a terminal. Drop it, and run `ralph monitor` in one.")
    with TemporaryDirectory(prefix="ralph-") as folder:
        status = Path(folder, "status")
        loop = shlex.join([*_RALPH, *invocation.program.split()[1:], *invocation.arguments])
        keep = f"{{ echo $? > {shlex.quote(str(status))}; }} 2>/dev/null"
        script = f"trap : INT; {loop}; {keep}; printf '\\nPress Enter to close. '; read _"
        if subprocess.run([*server, "new-session", "-s", "ralph", "/bin/sh", "-c", script]).returncode:
            raise UsageError("tmux could not start. Drop --monitor, and run `ralph monitor` in another terminal.")
        if status.exists():
            return int(status.read_text())
    say(f"The loop goes on. To see it again: {shlex.join(server)} attach")
    return Outcome.STOPPED


@contextmanager
def dashboard() -> Iterator[None]:
    """A pane beside this one, for as long as the loop runs."""
    command = shlex.join(["env", f"RALPH_HOME={home()}", *_RALPH, "monitor", "."])
    script = f"cd {shlex.quote(os.getcwd())} && exec {command}"
    pane = _tmux("split-window", "-h", "-d", "-P", "-F", "#{pane_id}", "/bin/sh", "-c", script)
    try:
        yield
    finally:
        with suppress(UsageError):
            _tmux("kill-pane", "-t", pane)


def _program() -> str:
    if not (program := find_installed("tmux")):
        raise UsageError("--monitor needs tmux. Install it, or run `ralph monitor` in another terminal.")
    return program


def _tmux(*arguments: str) -> str:
    done = subprocess.run([_program(), *arguments], stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode:
        raise UsageError(f"tmux failed: {one_line(done.stderr)}. Drop --monitor, and run `ralph monitor` elsewhere.")
    return done.stdout.strip()
