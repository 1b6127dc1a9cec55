"""The repository that a command runs in, and where Ralph keeps its state for it."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ralph.errors import UsageError
from ralph.storage import home, locked
from ralph.text import digest
from ralph.workspace.git import Git, GitError


@dataclass(frozen=True)
class Repository:
    git: Git
    """For the checkout that the command was run in."""
    common: Path
    """The git directory that all its worktrees share."""

    @classmethod
    def find(cls, start: Path | str = ".") -> "Repository":
        if not Path(start).is_dir():
            raise UsageError(f"{start} is not a folder. Name one inside a git repository.")
        places = ("--show-toplevel", "--git-dir", "--git-common-dir")
        try:
            root, directory, common = Git(Path(start))("rev-parse", "--path-format=absolute", *places).split("\n")
        except GitError as error:
            if "not a git repository" not in str(error):
                raise
            raise UsageError(f"{Path(start).resolve()} is not in a git repository. Run `git init` there.") from error
        return cls(Git(Path(root), Path(directory)), Path(common).resolve())

    @classmethod
    def main_or_none(cls) -> Path | None:
        """For commands that also work outside a repository."""
        try:
            return cls.find().main
        except UsageError:
            return None

    @property
    def main(self) -> Path:
        """The main checkout, or this one if the repository is bare or a submodule."""
        if self.common.name == ".git":
            return self.common.parent
        worktree = self.git.directory != self.common and self.git.maybe("config", "core.worktree")
        return (self.common / worktree).resolve() if worktree else self.git.root

    @cached_property
    def state(self) -> Path:
        name = self.common.parent.name if self.common.name == ".git" else self.common.name
        return home() / "projects" / f"{name[:40]}-{digest(self.common)[:8]}"

    def run_folder(self, name: str) -> Path:
        return self.state / "runs" / name

    def require_commit(self) -> str:
        if commit := self.git.resolve("HEAD"):
            return commit
        raise UsageError("This repository has no commits. Make one first: git commit --allow-empty -m Start")

    def worktrees(self) -> dict[Path, str | None]:
        """Each worktree that git knows, with its branch."""
        found = {}
        # Git fails on a worktree that another loop is just making.
        with locked(self.state / "worktrees.lock"):
            listed = self.git("worktree", "list", "--porcelain")
        for entry in listed.split("\n\n"):
            fields = dict(line.partition(" ")[::2] for line in entry.split("\n"))
            if "worktree" in fields:
                found[Path(fields["worktree"])] = fields.get("branch", "").removeprefix("refs/heads/") or None
        return found

    def worktree_directories(self) -> dict[Path, Path]:
        """The git directory of each added worktree, even a half-made one, and the folder that it is for."""
        return {
            pointer.parent: (pointer.parent / os.fsdecode(pointer.read_bytes()).strip()).resolve().parent
            for pointer in self.common.glob("worktrees/*/gitdir")
        }
