"""Ralph as a real process, and what it may leave behind."""

import subprocess
import time
from contextlib import suppress

import psutil
import pytest

from support.scrub import NO_CONFINEMENT

confined = pytest.mark.skipif(bool(NO_CONFINEMENT), reason=f"confinement is unavailable: {NO_CONFINEMENT}")
JOB = ("sandbox", "ralph", "x", "--context", "Raise the value")


def start(project, *arguments):
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return subprocess.Popen([*JOB, *arguments], cwd=project.root, text=True, start_new_session=True, **pipes)


def wait_for(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return value


def running_in(folder):
    """Each has `info["name"]`, which unlike `name()` is still there when the process has gone."""
    found = []
    for process in psutil.process_iter(["name"]):
        with suppress(psutil.Error):
            if process.cwd().startswith(str(folder)) and process.status() != psutil.STATUS_ZOMBIE:
                found.append(process)
    return found


def peak_memory(process):
    """Bytes, sampled until it ends. The kernel's own figure would include the test process that it was forked from."""
    watched, peak = psutil.Process(process.pid), 0
    while process.poll() is None:
        time.sleep(0.01)
        with suppress(psutil.Error):
            peak = max(peak, watched.memory_info().rss)
    return peak
