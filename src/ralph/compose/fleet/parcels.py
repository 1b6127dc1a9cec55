"""Files as a commit, made and read without a work tree, so that no filter or hook runs."""

import io
import json
import os
from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath
from typing import Any
from uuid import uuid4

from ralph.errors import UsageError
from ralph.workspace.git import Git, split

VERSION = 1


def commit_parcel(
    git: Git, files: Mapping[str, bytes], message: str, parents: Sequence[str] = (), trees: Mapping[str, str] = {}
) -> str:
    """`trees` are existing ones, by the path that each gets."""
    ref = f"refs/ralph/drafts/{uuid4().hex}".encode()
    stream = [b"commit " + ref, b"mark :1", b"committer Ralph <ralph@localhost> now", _data(message.encode())]
    stream += [b"%s %s" % (b"merge" if at else b"from", parent.encode()) for at, parent in enumerate(parents)]
    stream += [b"deleteall", *(b"M 040000 %s %s" % (tree.encode(), _quoted(path)) for path, tree in trees.items())]
    stream += [b"M 100644 inline %s\n%s" % (_quoted(path), _data(data)) for path, data in files.items()]
    # The reset leaves no ref behind.
    stream += [b"", b"get-mark :1", b"reset " + ref, b""]
    return git("fast-import", "--quiet", "--date-format=now", stdin=b"\n".join(stream))


def _data(data: bytes) -> bytes:
    return b"data %d\n%s" % (len(data), data)


def _quoted(path: str) -> bytes:
    return b'"%s"' % b"".join(b"\\%03o" % byte for byte in os.fsencode(path))


def read_folder(git: Git, commit: str, folder: str) -> dict[str, bytes]:
    """Plain files only, and none whose path leads out: anyone who can push to the remote could have made this."""
    entries = [
        entry.replace("\t", " ", 1).split(" ", 3) for entry in split(git("ls-tree", "-r", "-z", f"{commit}:{folder}"))
    ]
    blobs = {path: id for mode, _, id, path in entries if mode == "100644" and _stays_inside(PurePosixPath(path))}
    output = io.BytesIO(git.raw("cat-file", "--batch", stdin="".join(f"{id}\n" for id in blobs.values()).encode()))
    return {path: output.read(int(output.readline().split()[2]) + 1)[:-1] for path in blobs}


def _stays_inside(path: PurePosixPath) -> bool:
    return not path.is_absolute() and ".." not in path.parts


def encode(record: Mapping[str, object]) -> bytes:
    return json.dumps({"v": VERSION, **record}, indent=1).encode()


def read_record(git: Git, commit: str, path: str) -> dict[str, Any]:
    record: dict[str, Any] = json.loads(git.raw("cat-file", "blob", f"{commit}:{path}"))
    if record.pop("v") > VERSION:
        raise UsageError("A newer Ralph is at work in this fleet. Upgrade ralph-pipeline.")
    return record
