"""Which files belong to a piece of work. Paths are from the project's root."""

import posixpath
from dataclasses import dataclass
from pathlib import Path

from ralph.work import places


@dataclass(frozen=True)
class Layout:
    kind: str
    """`plan`, `tasks` or `prompt`."""
    list: str
    prompt: str
    steering: str
    status: str
    outputs: str
    """The folder that gets a file for each pass."""
    summary: str | None = None
    log: str | None = None
    specs: str | None = None

    @property
    def main(self) -> str:
        return self.prompt if self.kind == "prompt" else self.list


def layout(root: Path, kind: str, path: str, folder: str, prompt: str | None = None) -> Layout:
    """The files that go with `path`. `folder` is `.ralph`, unless the user moved that."""
    status, logs = f"{folder}/{places.STATUS}", f"{folder}/logs"

    def beside(name: str) -> str:
        return posixpath.join(posixpath.dirname(path), name)

    def near(name: str) -> str:
        return beside(name) if (root / beside(name)).exists() else f"{folder}/{name}"

    if kind == "plan":
        return Layout(kind, path, prompt or near(places.PLAN_PROMPT), near(places.STEERING), status, logs)
    if kind == "prompt":
        return Layout(kind, near(places.FIX_PLAN), path, near(places.STEERING), status, logs)
    steering = beside(places.STEERING)
    if posixpath.basename(path).endswith("prd.json"):
        return Layout(kind, path, prompt or beside("prompt.md"), steering, status, logs, log=beside("progress.txt"))
    if posixpath.basename(posixpath.dirname(path)) != ".agent":
        return Layout(kind, path, prompt or beside(places.PROMPT), steering, status, logs)
    own = map(beside, ("history", "prd/SUMMARY.md", "logs/LOG.md", "tasks"))
    return Layout(kind, path, prompt or beside(places.PROMPT), steering, status, *own)
