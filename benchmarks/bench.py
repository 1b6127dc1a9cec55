"""What every benchmark needs: a scrubbed place to run in, a stopwatch and a table."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

ROOT = Path(__file__).resolve().parent.parent
IDENTITY = "[user]\nname = Benchmark\nemail = benchmark@localhost\n"


@dataclass(frozen=True)
class Measured:
    status: int
    output: str
    seconds: float
    megabytes: float
    """The peak of the process and its children together."""


@dataclass(frozen=True)
class Place:
    folder: Path

    @property
    def project(self):
        return self.folder / "project"

    @property
    def env(self):
        path = [self.folder / "bin", Path(sys.executable).parent, Path(shutil.which("git")).parent, "/usr/bin", "/bin"]
        # Nothing listens on port 9, so only loopback can be reached.
        closed = {"https_proxy": "http://127.0.0.1:9", "http_proxy": "http://127.0.0.1:9", "no_proxy": "127.0.0.1"}
        return {"HOME": str(self.folder / "home"), "PATH": os.pathsep.join(map(str, path)), "LANG": "C.UTF-8", **closed}

    def git(self, *arguments):
        done = subprocess.run(["git", *arguments], cwd=self.project, env=self.env, capture_output=True, check=True)
        return done.stdout.decode().strip()

    def commit(self, files):
        for name, text in files.items():
            (self.project / name).parent.mkdir(parents=True, exist_ok=True)
            (self.project / name).write_text(text)
        self.git("init", "-q", "-b", "main")
        self.git("add", "-A")
        self.git("-c", "gc.auto=0", "commit", "-q", "-m", "Start")

    def start(self, argv, env=None, output=subprocess.DEVNULL):
        streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": subprocess.STDOUT}
        return subprocess.Popen(argv, cwd=self.project, env=self.env | (env or {}), start_new_session=True, **streams)

    def run(self, argv, env=None, *, memory=False):
        with tempfile.TemporaryFile() as output:
            began, process, peak = time.perf_counter(), self.start(argv, env, output), 0
            while memory and process.poll() is None:
                with suppress(psutil.Error):
                    parent = psutil.Process(process.pid)
                    peak = max(peak, sum(each.memory_info().rss for each in [parent, *parent.children(recursive=True)]))
                with suppress(subprocess.TimeoutExpired):
                    process.wait(0.1)
            status, seconds = process.wait(), time.perf_counter() - began
            output.seek(0)
            return Measured(status, output.read().decode(errors="replace"), seconds, peak / 1e6)


@contextmanager
def place():
    with tempfile.TemporaryDirectory(prefix="bench-") as name:
        for folder in ("home", "project", "bin"):
            Path(name, folder).mkdir()
        Path(name, "home/.gitconfig").write_text(IDENTITY)
        yield Place(Path(name).resolve())


def table(title, header, rows):
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
