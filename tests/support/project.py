"""A real repository, and the commands run in it."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path

import ralph
from ralph.cli import main
from ralph.cli.dispatch import dispatch
from ralph.testing import Call


@dataclass
class Ran:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def text(self):
        return self.out + self.err


@dataclass
class Project:
    root: Path
    capture: object = None

    @classmethod
    def create(cls, root, capture=None):
        """Git has no identity here, as on a new machine."""
        root.mkdir(parents=True)
        project = cls(root.resolve(), capture)
        project.git("init", "-q", "-b", "main")
        project.commit({"app.py": "VALUE = 0\n", "README.md": "# App\n"})
        return project

    def git(self, *arguments):
        command = ["git", "-c", "user.name=Test", "-c", "user.email=test@localhost", *arguments]
        return subprocess.run(command, cwd=self.root, check=True, capture_output=True, text=True).stdout.strip()

    def write(self, files):
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())

    def read(self, name):
        return (self.root / name).read_text()

    def commit(self, files, message="Change"):
        self.write(files)
        self.git("add", "-f", "--", *files)
        self.git("commit", "-q", "--no-verify", "-m", message)

    def hook(self, name, script):
        self.write({f".git/hooks/{name}": f"#!/bin/sh\n{script}\n"})
        (self.root / ".git/hooks" / name).chmod(0o755)

    def box(self, name="x"):
        """A sandbox's worktree."""
        return Project(self.root.with_name(self.root.name + "-sandboxes") / name, self.capture)

    def events(self, kind=ralph.events.Event, name="x"):
        folder = ralph.Repository.find(self.root).run_folder(name)
        return [event for event in ralph.read_events(folder) if isinstance(event, kind)]

    def run(self, program, *arguments):
        """A command, in this process, which spares each test the start-up."""
        self.capture.readouterr()
        status = dispatch(program, getattr(main, program.upper()), [str(word) for word in arguments])
        return Ran(status, *self.capture.readouterr())

    def sandbox(self, *arguments):
        return self.run("sandbox", *arguments)

    def ralph(self, *arguments):
        """The main job, on the sandbox `x`."""
        return self.sandbox("ralph", "x", "--context", "Raise the value", *arguments)


def write(content="VALUE = 1\n", path="app.py", summary="Raise the value"):
    """A developer's whole pass, in one reply."""
    return [Call("write_file", path=path, content=content), Call("declare_done", summary=summary)]


def run(command, **arguments):
    return Call("run_command", command=command, **arguments)
