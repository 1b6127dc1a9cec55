"""Git, for commands that run nothing from the work tree. All of it blocks, so the loop calls it in a thread."""

import errno
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

from ralph.errors import RalphError, UsageError
from ralph.outcome import Outcome
from ralph.text import one_line
from ralph.workspace.litter import LITTER
from ralph.workspace.programs import path_outside

try:
    import git as gitpython
except ImportError as error:
    raise UsageError("Ralph needs git. Install it and put it on PATH.") from error

# Hooks can live in the work tree (husky), and even plumbing runs some.
SAFE = ("-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false", "-c", "gc.auto=0", "-c", "core.quotePath=false")
ENVIRONMENT = {"GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0", "GIT_NO_REPLACE_OBJECTS": "1", "LANGUAGE": "C"}
# `diff-tree` reads the index without needing it, which in a large repository is most of its time.
NO_INDEX = {"GIT_INDEX_FILE": "/nonexistent/index"}
UNTRACKED = ("ls-files", "-z", "--others", "--exclude-standard", *(f"--exclude={pattern}" for pattern in LITTER))


class GitError(RalphError):
    outcome = Outcome.USAGE


@dataclass(frozen=True)
class Git:
    root: Path
    directory: Path | None = None
    """Named outright, because an agent can rewrite a worktree's `.git` file."""

    @property
    def index(self) -> Path:
        assert self.directory
        return self.directory / "index"

    def argv(self, *arguments: str, options: tuple[str, ...] = SAFE) -> list[str]:
        place = [f"--git-dir={self.directory}", f"--work-tree={self.root}"] if self.directory else []
        return ["git", *place, *options, "--literal-pathspecs", *arguments]

    def __call__(self, *arguments: str, stdin: bytes | None = None, env: Mapping[str, str] = {}) -> str:
        return os.fsdecode(self.raw(*arguments, stdin=stdin, env=env)).removesuffix("\n")

    def raw(self, *arguments: str, stdin: bytes | None = None, env: Mapping[str, str] = {}) -> bytes:
        with _as_file(stdin) as source:
            status, output, errors = self._execute(self.argv(*arguments), env, istream=source)
        if status and "No space left on device" in errors:
            raise OSError(errno.ENOSPC, errors)
        if status:
            raise GitError(f"git {arguments[0]} failed: {one_line(errors or os.fsdecode(output), 400)}")
        return bytes(output)

    def maybe(self, *arguments: str, options: tuple[str, ...] = SAFE) -> str | None:
        """The output of a question that git answers with its exit status."""
        status, output, _ = self._execute(self.argv(*arguments, options=options), {})
        return None if status else os.fsdecode(output).removesuffix("\n")

    @contextmanager
    def stream(self, *arguments: str, env: Mapping[str, str] = {}) -> Iterator[IO[Any]]:
        """Output that may be too large to hold."""
        # GitPython ends the process when this wrapper is collected.
        wrapper = self._execute(self.argv(*arguments), env, as_process=True)
        with wrapper.proc as process:
            try:
                yield process.stdout
            finally:
                process.kill()

    def _execute(self, argv: list[str], env: Mapping[str, str], **more: Any) -> Any:
        own = {"GIT_INDEX_FILE": str(self.index), "PATH": path_outside(self.root)} if self.directory else {}
        execute: Any = gitpython.Git(self.root).execute
        return execute(
            argv,
            env={**ENVIRONMENT, **own, **env},
            with_extended_output=True,
            with_exceptions=False,
            stdout_as_string=False,
            strip_newline_in_stdout=False,
            # Ctrl-C goes to Ralph, which decides what to interrupt.
            start_new_session=True,
            **more,
        )

    def resolve(self, revision: str, kind: str = "commit") -> str | None:
        return self.maybe("rev-parse", "--quiet", "--verify", "--end-of-options", f"{revision}^{{{kind}}}")

    def kinds(self, ids: Iterable[str]) -> dict[str, str]:
        """`commit`, `tree`, `blob` or `missing`, for each object."""
        asked = "".join(f"{id}\n" for id in ids).encode()
        answers = self("cat-file", "--batch-check=%(objectname) %(objecttype)", stdin=asked) if asked else ""
        return dict(line.split() for line in answers.splitlines())

    def head(self) -> tuple[str, str]:
        """HEAD's commit and tree."""
        commit, tree = self("rev-parse", "HEAD^{commit}", "HEAD^{tree}").split()
        return commit, tree

    def branch(self) -> str | None:
        name = self.maybe("symbolic-ref", "--quiet", "HEAD")
        return name and name.removeprefix("refs/heads/")

    def is_ancestor(self, older: str, newer: str) -> bool:
        return self.maybe("merge-base", "--is-ancestor", "--end-of-options", older, newer) is not None

    def status(self, *, ignored: bool = False, config: Mapping[str, str] | None = None) -> list[tuple[str, str]]:
        """Each path that differs from HEAD, after git's two letters for it. An ignored folder stands for its files."""
        flags = ["--ignored=matching", "--ignore-submodules=all"] if ignored else ["--ignore-submodules=dirty"]
        command = ("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", *flags)
        return [(entry[:2], entry[3:]) for entry in split(self(*command, env=self._without_filters(config)))]

    def untracked(self, *paths: str) -> list[str]:
        """Those that are neither ignored nor litter."""
        return split(self(*UNTRACKED, "--", *paths))

    def config(self) -> dict[str, str]:
        """The user's configuration, without Ralph's overrides."""
        entries = (self.maybe("config", "--list", "-z", options=()) or "").split("\0")
        return {key: value if given else "true" for key, given, value in (e.partition("\n") for e in entries) if key}

    def _without_filters(self, config: Mapping[str, str] | None) -> dict[str, str]:
        """An environment in which git reads the work tree without running a filter, which could be a file in it."""
        keys = [key for key in config or self.config() if key.startswith("filter.")]
        env = {"GIT_CONFIG_COUNT": str(len(keys))} if keys else {}
        for number, key in enumerate(keys):
            env |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": ""}
        return env


@contextmanager
def _as_file(data: bytes | None) -> Iterator[IO[bytes] | None]:
    if data is None:
        yield None
        return
    with TemporaryFile() as file:
        file.write(data)
        file.seek(0)
        yield file


def split(output: str) -> list[str]:
    """The records of `-z` output."""
    return output.split("\0")[:-1]
