"""`--detach`: the same command line again, in a session of its own."""

import os
import re
import shlex
import subprocess
import sys
import time
from tempfile import TemporaryFile
from typing import Annotated

import typer

from ralph.cli.flags import repeatable
from ralph.cli.output import print_json, say
from ralph.errors import Stop
from ralph.outcome import Outcome

Detach = Annotated[bool, typer.Option("--detach", help="Run in the background; see `sandbox log` and `sandbox stop`.")]
_CHILD = "RALPH_DETACHED"


def is_detached() -> bool:
    """Ask once: the mark is not passed on to what this run starts."""
    return bool(os.environ.pop(_CHILD, None))


def detach(invocation: typer.Context, name: str | None, *, request: str | None = None, json: bool = False) -> int:
    """Returns once the run has begun, or with the status and the message of one that could not."""
    words = [word for word in shlex.split(repeatable(invocation, "--context", "--context-file")) if word != "--json"]
    words = [*(words[1:] if words[0] == "ralph" else words), *(() if request is None else ("--context-file", "-"))]
    with TemporaryFile() as given, TemporaryFile() as output, TemporaryFile() as errors:
        given.write((request or "").encode(errors="replace"))
        given.seek(0)
        # -P, or Python would import from the current folder, which an agent may have written.
        argv, env = [sys.executable, "-P", "-m", "ralph", *words], {**os.environ, _CHILD: "1", "PYTHONUNBUFFERED": "1"}
        child = subprocess.Popen(argv, stdin=given, stdout=output, stderr=errors, env=env, start_new_session=True)
        try:
            # A run prints its first line when everything has been checked. Until then, it can only complain.
            while child.poll() is None and not os.fstat(output.fileno()).st_size:
                time.sleep(0.05)
        except KeyboardInterrupt:
            child.terminate()
            raise
        if not os.fstat(output.fileno()).st_size:
            errors.seek(0)
            said = re.sub(r"^\w+: ", "", errors.read().decode(errors="replace").strip())
            raise Stop(Outcome(child.returncode) if child.returncode in list(Outcome) else Outcome.BUG, said)
    if json:
        print_json({"name": name, "pid": child.pid, "detached": True})
    else:
        which = f" {name}" if name else ""
        say(f"Running in the background, as process {child.pid}.")
        say(f"Watch: sandbox log -f{which}\nStop: sandbox stop{which}")
    return 0
