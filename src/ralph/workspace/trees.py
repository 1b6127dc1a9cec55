"""Building git trees from parts of others, without a work tree."""

from collections.abc import Sequence
from pathlib import Path

from ralph.workspace.git import NO_INDEX, Git


def graft(git: Git, tree: str, source: str, paths: Sequence[str], index: Path) -> str:
    """`tree`, with `paths` as they are in `source`."""
    env = {"GIT_INDEX_FILE": str(index)}
    git("read-tree", tree, env=env)
    git("update-index", "-z", "--index-info", stdin=index_entries(git, tree, source, paths), env=env)
    return git("write-tree", env=env)


def index_entries(git: Git, old: str, new: str, paths: Sequence[str] | None = None) -> bytes:
    """What `update-index --index-info` needs in order to take `paths` from `old` to `new`."""
    records = git.raw("diff-tree", "-r", "-z", "--no-renames", old, new, env=NO_INDEX).split(b"\0")[:-1]
    wanted = paths is not None and {path.encode(errors="surrogateescape") for path in paths}
    entries = ((record.split(), path) for record, path in zip(records[::2], records[1::2], strict=True))
    return b"".join(b"%s %s\t%s\0" % (e[1], e[3], path) for e, path in entries if wanted is False or path in wanted)
