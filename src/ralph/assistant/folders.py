"""The repository for a folder. One that is in none gets a private one under Ralph's home, for its snapshots."""

import os
from contextlib import suppress
from pathlib import Path

from ralph import storage
from ralph.errors import UsageError
from ralph.text import digest
from ralph.workspace.git import UNTRACKED, Git, GitError, split
from ralph.workspace.repository import Repository

MOST_FILES, MOST_BYTES = 20_000, 200_000_000


def repository_for(folder: Path | str) -> Repository:
    folder = Path(folder).expanduser().resolve()
    if not folder.is_dir():
        raise UsageError(f"{folder} is not a folder. Create it, or name another with --workspace.")
    try:
        found = Repository.find(folder)
    except UsageError:
        return private_repository(folder)
    # People keep their dotfiles in a repository at home, and scratch folders in one that ignores them.
    apart = found.git.root == Path.home().resolve() or _is_ignored(found.git, folder)
    return private_repository(folder) if apart else found


def _is_ignored(git: Git, folder: Path) -> bool:
    with suppress(GitError):
        return bool(git("--no-literal-pathspecs", "check-ignore", "--", str(folder))) if folder != git.root else False
    return False


def private_repository(folder: Path) -> Repository:
    directory = storage.home() / "folders" / f"{digest(folder)}.git"
    return Repository(Git(folder, directory), directory)


def is_private(repository: Repository) -> bool:
    return repository.common.is_relative_to(storage.home() / "folders")


def prepare(repository: Repository) -> None:
    """Make a private repository. Each snapshot reads all of its folder, so a large one is refused."""
    git = repository.git
    if any(path.is_relative_to(git.root) for path in (Path.home().resolve(), storage.home())):
        raise UsageError(
            f"{git.root} holds your home folder or Ralph's. Go to a project, or name one with --workspace."
        )
    if not is_private(repository):
        return
    if not (repository.common / "HEAD").exists():
        Git(storage.make_folder(repository.common))("init", "--quiet", "--bare", "--template=")
    with git.stream(*UNTRACKED) as output:
        files = split(os.fsdecode(output.read(MOST_FILES * 250)))
    if len(files) > MOST_FILES or sum(os.lstat(git.root / name).st_size for name in files) > MOST_BYTES:
        raise UsageError(
            f"{git.root} is not a git repository, and has over {MOST_FILES:,} files or {MOST_BYTES // 10**6} MB. "
            "List what is not source in a .gitignore, or run `git init` there and commit."
        )
