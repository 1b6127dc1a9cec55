"""A real Temporal development server on loopback, and workers with a home each."""

import os
import socket
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path

from support.processes import wait_for

TEMPORAL = Path(__file__).parents[2] / ".tools/temporal/bin/temporal"
MISSING = "It needs Temporal's server; .ci/setup/temporal.sh installs it."


@contextmanager
def started(command, **options):
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=subprocess.STDOUT, **options) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def temporal_server(folder):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    address, env = f"127.0.0.1:{port}", {"HOME": str(folder), "PATH": os.defpath}
    command = [TEMPORAL, "server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", str(port)]
    ready = [TEMPORAL, "operator", "namespace", "describe", "--namespace", "default", "--address", address]
    with started(command, env=env, stdout=subprocess.DEVNULL):
        wait_for(lambda: subprocess.run(ready, env=env, capture_output=True).returncode == 0)
        yield address


class Workers(ExitStack):
    def __init__(self, address, remote, folder):
        super().__init__()
        self.address, self._remote, self._folder = address, remote, folder

    def start(self, name, *arguments, **variables):
        home = self._folder / f"worker-{name}"
        home.mkdir(exist_ok=True)
        command = ["composer", "worker", "--temporal", self.address, "--remote", self._remote, *map(str, arguments)]
        with (home / "log").open("w") as log:
            env = {**os.environ, "HOME": str(home), "RALPH_HOME": str(home / ".ralph"), **variables}
            process = self.enter_context(started(command, cwd=home, env=env, stdout=log))
        wait_for(lambda: "Taking up to" in self.log(name) or process.poll() is not None)
        assert process.poll() is None, self.log(name)
        return process

    def log(self, name):
        return (self._folder / f"worker-{name}/log").read_text()
