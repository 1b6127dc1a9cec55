"""A run as one commit: its folder, its branch, its uncommitted files and every snapshot that its journal names."""

import asyncio
import re
from dataclasses import dataclass, replace
from pathlib import Path

from ralph import storage
from ralph.compose.batch.rows import Row
from ralph.compose.fleet.orders import may_travel
from ralph.compose.fleet.parcels import commit_parcel, encode, read_folder, read_record
from ralph.compose.sessions import Session
from ralph.journal import journal
from ralph.loop.target import Target
from ralph.workspace import documents, loop_files
from ralph.workspace.git import Git
from ralph.workspace.workspace import Workspace

_MANIFEST = "state.json"
_CARRIED = ("*.json", "*.jsonl", "*.md", "*.txt", "conversations/*.jsonl")
_SNAPSHOT = re.compile(rb'"(?:tree|origin)": "([0-9a-f]{40,64})"')


def ref_of(name: str) -> str:
    return f"runs/{name}"


@dataclass(frozen=True)
class State:
    key: str
    """Of the request."""
    base: str
    workflow: str
    """The id of the workflow's run."""
    epoch: tuple[float, int]
    """When its activity was scheduled, and which attempt this is. Only a later one may take over."""
    row: Row
    """It has an outcome once the workflow's work is over."""
    head: str = ""
    """Empty until there is a sandbox."""
    files: str = ""
    """The work tree's snapshot."""

    @classmethod
    def read(cls, git: Git, commit: str) -> "State":
        record = read_record(git, commit, _MANIFEST)
        return cls(**{**record, "epoch": tuple(record["epoch"]), "row": Row.from_json(record["row"])})

    def commit(self, git: Git, folder: dict[str, bytes], previous: str | None) -> str:
        """On top of the one before, so that no state is ever overwritten."""
        files = {f"run/{name}": data for name, data in folder.items()}
        files[_MANIFEST] = encode({**vars(self), "row": self.row.to_json()})
        named = {id.decode() for id in _SNAPSHOT.findall(folder.get(journal.FILE, b""))} | {self.files}
        trees = {f"snapshots/{tree}": tree for tree, kind in git.kinds(named - {""}).items() if kind == "tree"}
        parents = [parent for parent in (previous, self.head) if parent]
        return commit_parcel(git, files, f"{self.row.name}: {self.row.state}", parents, trees)


def read_run_folder(folder: Path) -> dict[str, bytes]:
    """Without the checkpoints, which a run can do without, or an agent CLI's folders, which can hold its login."""
    return {str(path.relative_to(folder)): path.read_bytes() for glob in _CARRIED for path in folder.glob(glob)}


async def restore(target: Target, state: State, commit: str) -> None:
    """Make the planned sandbox, as the state has it.

    It is made and set up at its base, which is the user's own. What agents wrote is checked out only afterwards and
    inside the confinement, because a checkout can run a filter from the work tree.
    """
    async with target.open() as workspace:
        git = workspace.git
        await workspace.snapshots.restore(state.files)
        await asyncio.to_thread(git, "read-tree", "--end-of-options", state.head)
        await asyncio.to_thread(git, "update-ref", "--", "HEAD", state.head)
        await asyncio.to_thread(_unpack, workspace, read_folder(git, commit, "run"))


def _unpack(workspace: Workspace, files: dict[str, bytes]) -> None:
    assert workspace.sandbox
    folder = workspace.sandbox.run_folder
    for name, data in files.items():
        storage.replace_file(storage.make_folder((folder / name).parent) / Path(name).name, data)
        if name in workspace.files:
            loop_files.write(workspace.files[name], data)
    for name, text in documents.read(None, folder).items():
        documents.show(workspace, folder, Path(name).name, text)
    if session := Session.load(folder):
        replace(session, flags=may_travel(session.flags)).save(folder)
