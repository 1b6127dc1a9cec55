"""What differs between two snapshots or commits."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from ralph.journal.events import Change
from ralph.workspace.git import NO_INDEX, Git, split

INLINE_BYTES = 120_000
_WHOLE_FILES_BYTES = 40_000
_LONGEST_LINE = 1 << 20
_PATCH = ("diff-tree", "-r", "--patch", "--no-color", "--no-ext-diff", "--no-textconv")


@dataclass(frozen=True)
class Diff:
    old: str
    new: str
    changes: Sequence[Change]
    patch: str
    omitted: Sequence[Change] = ()
    """Files whose changes are not in `patch`, for want of room."""
    whole_files: bool = False


@lru_cache(maxsize=256)
def changes(git: Git, old: str, new: str) -> tuple[Change, ...]:
    """`old` and `new` are object ids."""
    if old == new:
        return ()
    records = split(git("diff-tree", "-r", "-z", "--no-renames", "--raw", "--numstat", old, new, env=NO_INDEX))
    number = len(records) // 3
    statuses, counts = records[: 2 * number : 2], (record.split("\t", 2) for record in records[2 * number :])
    return tuple(
        Change(path, status[-1], int(added.replace("-", "0")), int(removed.replace("-", "0")))
        for status, (added, removed, path) in zip(statuses, counts, strict=True)
    )


def diff(git: Git, old: str, new: str, *, whole_files: bool = False) -> Diff:
    """As much of the change as fits in one message. With `whole_files`, it shows whole files, or else functions."""
    changed = changes(git, old, new)
    if not changed:
        return Diff(old, new, (), "")
    if whole_files and (text := _patch(git, old, new, _WHOLE_FILES_BYTES, "--unified=100000")):
        return Diff(old, new, changed, text, whole_files=True)
    if whole_files and (text := _patch(git, old, new, _WHOLE_FILES_BYTES, "--function-context")):
        return Diff(old, new, changed, text)
    if text := _patch(git, old, new, INLINE_BYTES, "--unified=3"):
        return Diff(old, new, changed, text)
    patches, room = {}, INLINE_BYTES
    for change in sorted(changed, key=lambda change: change.added + change.removed)[:200]:
        if text := _patch(git, old, new, room // 2, "--unified=3", change.path):
            patches[change.path], room = text, room - len(text)
    omitted = [change for change in changed if change.path not in patches]
    return Diff(old, new, changed, "".join(patches[path] for path in sorted(patches)), omitted)


def _patch(git: Git, old: str, new: str, limit: int, context: str, *paths: str) -> str | None:
    with git.stream(*_PATCH, "--find-renames", context, old, new, "--", *paths, env=NO_INDEX) as output:
        data: bytes = output.read(limit + 1)
    # A `-diff` attribute, which the developer can write, makes git call any file binary.
    if b"\nBinary files " in data:
        with git.stream(*_PATCH, "--find-renames", "--text", context, old, new, "--", *paths, env=NO_INDEX) as output:
            forced: bytes = output.read(limit + 1)
        data = forced if b"\0" not in forced else data
    return data.decode(errors="replace") if len(data) <= limit else None


def changed_lines(git: Git, old: str, new: str) -> Iterator[tuple[str, str]]:
    """Each added and removed line, with its sign, and its file."""
    path, in_header = "", False
    with git.stream(*_PATCH, "--find-renames", "--text", "--unified=0", old, new, env=NO_INDEX) as output:
        while data := output.readline(_LONGEST_LINE):
            line = data.decode(errors="replace").removesuffix("\n")
            if line.startswith(("diff --git ", "@@")):
                in_header = line[0] == "d"
            elif in_header and line.startswith(("--- a/", "+++ b/", '--- "a/', '+++ "b/')):
                path = line[4:].strip('"\t')[2:]
            elif not in_header and line.startswith(("+", "-")):
                yield path, line
