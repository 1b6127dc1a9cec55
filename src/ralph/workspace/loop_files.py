"""The files that the loop keeps in a sandbox's root, and never commits."""

import shutil
from pathlib import Path

from ralph.storage import make_folder, replace_file
from ralph.workspace.excludes import exclude, pattern_for
from ralph.workspace.git import Git, split

REQUEST, COMMENTS, IGNORED = "feature-request.md", "comments.md", "ignored-comments.txt"
VIEWS = ("ralph-log.md", COMMENTS, "audit-raw.jsonl", "audit-log.md")
NAMES = (REQUEST, IGNORED, *VIEWS)
ASIDE = ".ralph-"


def places(git: Git, root: Path) -> dict[str, Path]:
    """Where each file goes. One whose name the repository tracks gets a prefix."""
    tracked = {*split(git("ls-files", "-z", "--", *NAMES)), *split(git("ls-tree", "-z", "--name-only", "HEAD", *NAMES))}
    return {
        name: root / (ASIDE + name if name in tracked or (root / (ASIDE + name)).exists() else name) for name in NAMES
    }


def write(path: Path, data: bytes) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    make_folder(path.parent)
    replace_file(path, data)


def keep_request(shown: Path, run_folder: Path, text: str) -> None:
    """Where the user can edit it, and where an agent cannot delete it."""
    for path in (shown, run_folder / REQUEST):
        write(path, text.encode(errors="replace") + b"\n")


def exclude_from_git(common: Path) -> None:
    exclude(common, [*map(pattern_for, NAMES), f"/{ASIDE}*"], "Ralph's files in its sandboxes")
