"""Committing one small edit to a file, and none of the user's other changes to it."""

import asyncio
import os
from collections.abc import Callable, Mapping

from ralph.workspace.commits import make_commit
from ralph.workspace.files import read_inside
from ralph.workspace.git import Git, split
from ralph.workspace.workspace import Workspace

Edit = Callable[[bytes], bytes]
Entries = dict[str, tuple[str, str]]
"""Modes and blobs, by path."""


async def commit_edits(workspace: Workspace, edits: Mapping[str, Edit], message: str) -> None:
    """Apply each edit to its file in HEAD and in the index. The work tree has had it already.

    Edits must be idempotent: then this can be cut off anywhere and run again. Nothing is committed unless the first
    file is tracked. No hook runs, since nothing changes that one could check.
    """
    git = workspace.git
    head, committed, edited = await asyncio.to_thread(_edit_head, git, edits)
    if edited:
        tree = await asyncio.to_thread(_tree, workspace, head, edited)
        commit = await make_commit(workspace, tree, [head], workspace.secrets.redact(message))
        await asyncio.to_thread(_edit_index, git, edits, committed, edited)
        await asyncio.to_thread(git, "update-ref", "-m", "ralph: commit", "HEAD", commit, head)


def _edit_head(git: Git, edits: Mapping[str, Edit]) -> tuple[str, Entries, Entries]:
    head, _ = git.head()
    committed = _entries(git("ls-tree", "-z", head, "--", *edits), blob=2)
    edited: Entries = {}
    for path, edit in edits.items() if next(iter(edits)) in committed else ():
        mode, blob = committed.get(path, ("100644", ""))
        is_ours = mode.startswith("100") and (blob or _is_all_ours(git, path, edit))
        if is_ours and (new := _edit_blob(git, blob, edit)) != blob:
            edited[path] = mode, new
    return head, committed, edited


def _is_all_ours(git: Git, path: str, edit: Edit) -> bool:
    made = edit(b"")
    return read_inside(git.root, path, len(made) + 1) == made and bool(
        git("ls-files", "--cached", "--others", "--exclude-standard", "--", path)
    )


def _edit_blob(git: Git, blob: str, edit: Edit) -> str:
    old = git.raw("cat-file", "blob", blob) if blob else b""
    return blob if (new := edit(old)) == old else git("hash-object", "-w", "--no-filters", "--stdin", stdin=new)


def _tree(workspace: Workspace, head: str, edited: Entries) -> str:
    git, env = workspace.git, {"GIT_INDEX_FILE": str(workspace.scratch / "edit-index")}
    git("read-tree", head, env=env)
    git("update-index", "-z", "--index-info", stdin=_index_info(edited), env=env)
    return git("write-tree", env=env)


def _edit_index(git: Git, edits: Mapping[str, Edit], committed: Entries, edited: Entries) -> None:
    """What the user has staged stays staged."""
    staged = _entries(git("ls-files", "-z", "--stage", "--", *edited), blob=1)
    theirs = {path: entry for path, entry in staged.items() if entry != committed.get(path)}
    theirs = {path: (mode, _edit_blob(git, blob, edits[path])) for path, (mode, blob) in theirs.items()}
    git("update-index", "-z", "--index-info", stdin=_index_info(edited | theirs))


def _entries(listing: str, blob: int) -> Entries:
    records = (record.split("\t", 1) for record in split(listing))
    return {path: (fields.split()[0], fields.split()[blob]) for fields, path in records}


def _index_info(entries: Entries) -> bytes:
    return os.fsencode("".join(f"{mode} {blob}\t{path}\0" for path, (mode, blob) in entries.items()))
