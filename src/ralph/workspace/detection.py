"""Finding a project's test command, and making sure that it works before any model is paid."""

import asyncio
import re
import shlex
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ralph.config.options.loop import Check
from ralph.errors import UsageError
from ralph.journal.events import CheckResult
from ralph.text import clip
from ralph.workspace.checks import run_checks
from ralph.workspace.git import Git, split
from ralph.workspace.packages import script_runner
from ralph.workspace.workspace import Workspace

_PYTHON = {"pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini", "requirements.txt"}
_PYTHON_TEST = re.compile(r"(?:^|/)(?:test_[^/]*|[^/]*_test|tests?)\.py$")


@dataclass(frozen=True)
class Trial:
    """The detected command passed on this snapshot, and wrote nothing."""

    tree: str
    result: CheckResult


def detect_check(git: Git, revision: str, main: Path | None = None) -> Check | None:
    """From the files of `revision`, which the developer cannot have changed. A sandbox may use `main`'s virtualenv."""
    files = set(split(git("ls-tree", "-r", "-z", "--name-only", revision)))

    def read(name: str) -> str:
        return git("cat-file", "blob", f"{revision}:{name}") if name in files else ""

    command = _command(files, read, git.root, main)
    return Check(command) if command else None


def _command(files: set[str], read: Callable[[str], str], root: Path, main: Path | None) -> str | None:
    if "Cargo.toml" in files:
        return "cargo test"
    if "go.mod" in files:
        return "go test ./..."
    python = _python(files, root, main) if any(map(_PYTHON_TEST.search, files)) else None
    if python and files & _PYTHON:
        return python
    if re.search(r'"test"\s*:\s*"(?!echo \\"Error)', read("package.json")):
        return f"{script_runner(files.__contains__)} test"
    if re.search(r"(?m)^test\s*:", read("Makefile")):
        return "make test"
    return "mvn -q -B test" if "pom.xml" in files else "./gradlew test" if "gradlew" in files else python


def _python(files: set[str], root: Path, main: Path | None) -> str:
    if (root / ".venv/bin/python").exists():
        return ".venv/bin/python -m pytest -q"
    if "uv.lock" in files and shutil.which("uv"):
        return "uv run pytest -q"
    if "poetry.lock" in files and shutil.which("poetry"):
        return "poetry run pytest -q"
    # Without this, a package that is installed in editable mode would be tested from the main checkout.
    source = "PYTHONPATH=src " if any(path.startswith("src/") and path.endswith(".py") for path in files) else ""
    python = main / ".venv/bin/python" if main and (main / ".venv/bin/pytest").exists() else "python3"
    return f"{source}{shlex.quote(str(python))} -m pytest -q"


async def require_passing_base(workspace: Workspace, check: Check, base: str) -> Trial | None:
    """A guessed command that fails before any work is done would fail after it too."""
    tree = await workspace.current()
    touched = await workspace.changes(base, tree)
    async with workspace.shell() as shell:
        (result,) = (here,) = await run_checks(shell, [check])
        if result.status == "failed" and touched:
            (result,) = await run_checks(shell, [check], root=await _export(workspace, base))
    wrote = await workspace.snapshot() != tree
    if workspace.sandbox and wrote:
        await workspace.restore(tree)
    if result.status == "failed":
        raise UsageError(
            f"The test command `{check.command}` already fails on the base. "
            f"Install what it needs{' with --setup CMD' if workspace.sandbox else ''}, "
            f"name another with --check CMD, or pass --no-check.\n{clip(workspace.secrets.redact(result.output), 1500)}"
        )
    return None if wrote or here.status == "failed" else Trial(tree, here)


async def _export(workspace: Workspace, base: str) -> Path:
    """The base's files in a folder of their own, with links to what is installed in the work tree."""
    folder = workspace.scratch / "git" / "base"
    await workspace.snapshots.export(base, folder)
    folder = folder.rename(workspace.box.temporary / f"base-{base[:12]}")
    ignored = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    local = workspace.sandbox.local if workspace.sandbox else ()
    for name in {*split(await asyncio.to_thread(workspace.git, *ignored)), *local}:
        if (folder / name).parent.is_dir() and not (folder / name).exists():
            (folder / name).symlink_to(workspace.root / name)
    return folder
