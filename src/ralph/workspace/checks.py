"""Running the checks."""

import asyncio
import os
import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from weakref import WeakKeyDictionary

from ralph.config.options.loop import Check
from ralph.errors import UsageError
from ralph.journal.events import CheckResult
from ralph.text import duration, printable
from ralph.workspace.confinement import HINT, looks_denied
from ralph.workspace.isolation import Command, Unconfined
from ralph.workspace.process import Finished, Shell

# Many loops can share a process while they wait for models, but checks need a core each.
_CORES: WeakKeyDictionary[asyncio.AbstractEventLoop, asyncio.Semaphore] = WeakKeyDictionary()


def as_checks(checks: Iterable[Check | str]) -> tuple[Check, ...]:
    try:
        return tuple(Check(check) if isinstance(check, str) else check for check in checks)
    except ValueError as error:
        raise UsageError(f"--check is empty: {error}. For no checks, pass --no-check.") from error


def matches(path: str, patterns: Iterable[str]) -> bool:
    """`*` crosses folders, `**/` may stand for none, and a folder's name covers what is in it."""
    forms = (form for glob in patterns for form in (glob, glob.replace("**/", ""), glob.rstrip("/") + "/*"))
    return any(fnmatchcase(path, re.sub(r"^\.?/", "", form)) for form in forms)


async def run_checks(
    shell: Shell, checks: Sequence[Check], changed: Sequence[str] | None = None, root: Path | None = None
) -> tuple[CheckResult, ...]:
    """All of them, so that one pass can fix every failure. With `changed`, only those that it triggers."""
    results = []
    async with _CORES.setdefault(asyncio.get_running_loop(), asyncio.Semaphore(os.cpu_count() or 1)):
        for check in checks:
            due = changed is None or not check.paths or any(matches(path, check.paths) for path in changed)
            skipped = CheckResult(check.command, "skipped")
            results.append(await _run(shell, check, root or shell.box.root) if due else skipped)
    return tuple(results)


async def _run(shell: Shell, check: Check, root: Path) -> CheckResult:
    if not (root / check.folder).is_dir():
        return CheckResult(check.command, "failed", f"The check's folder {check.folder} does not exist.")
    failure, seconds = "", 0.0
    for _ in range(check.retries + 1):
        finished = await shell.run(Command.shell(check.command, check.timeout, root / check.folder))
        seconds += finished.seconds
        if finished.ok:
            return CheckResult(check.command, "flaky" if failure else "passed", failure, seconds)
        failure = describe_failure(finished, shell)
    return CheckResult(check.command, "failed", failure, seconds)


def was_denied(finished: Finished, shell: Shell) -> bool:
    return not finished.ok and not isinstance(shell.isolation, Unconfined) and looks_denied(finished.output)


def describe_failure(finished: Finished, shell: Shell) -> str:
    ending = f"timed out after {duration(finished.seconds)}" if finished.timed_out else f"exit status {finished.status}"
    hint = f"\n[{HINT}]" if was_denied(finished, shell) else ""
    return f"{printable(finished.output).rstrip()}\n[{ending}]{hint}".lstrip()
