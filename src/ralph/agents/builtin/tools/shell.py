"""Running commands, the tests and the build."""

import asyncio
import re
from collections.abc import Sequence

from ralph.agents.builtin.oversight import Action
from ralph.agents.builtin.tools.blocked import blocked_by
from ralph.agents.builtin.tools.tool import Toolbox, tool
from ralph.agents.seam import Stage
from ralph.config.options.loop import Check
from ralph.errors import Denied, ToolError
from ralph.text import printable
from ralph.workspace.checks import as_checks, describe_failure, run_checks, was_denied
from ralph.workspace.detection import detect_check
from ralph.workspace.files import read_inside
from ralph.workspace.isolation import Command

MAX_COMMAND_BYTES = 120_000
_BUILDS = (
    ("Cargo.toml", "", "cargo build"),
    ("go.mod", "", "go build ./..."),
    ("package.json", r'"build"\s*:', "npm run build"),
    ("pom.xml", "", "mvn -q -B compile"),
    ("gradlew", "", "./gradlew assemble"),
    ("Makefile", "", "make"),
    ("pyproject.toml", "", r"python3 -m compileall -q -x '(^|/)(\.[^/]+|venv|node_modules)/' ."),
)
_REST = "\n[For all of the output, redirect it to a file in $TMPDIR and read parts of that.]"


@tool(repeatable=False)
async def run_command(box: Toolbox, command: str, timeout: int = 600) -> str:
    """Run a shell command in the project's root. `timeout` is in seconds."""
    if "\0" in command or len(command.encode()) > MAX_COMMAND_BYTES:
        raise ToolError(f"A command can have {MAX_COMMAND_BYTES:,} bytes and no NUL. Write a script and run that.")
    if rule := blocked_by(command, box.stage.settings.blocked_commands):
        raise Denied(f"`{rule}` is refused by the user's setting blocked_commands. Find another way.")
    await box.begin(Action("run", command))
    finished = await box.stage.shell.run(Command.shell(command, max(timeout, 1)), on_output=box.stage.watch.alive)
    rest = _REST if finished.omitted else ""
    if finished.ok:
        return (printable(finished.output).rstrip() or "[no output]") + rest
    failure = Denied if was_denied(finished, box.stage.shell) else ToolError
    raise failure(rest.lstrip() + describe_failure(finished, box.stage.shell))


@tool()
async def run_test(box: Toolbox) -> str:
    """Run the project's tests."""
    if not (checks := await find_tests(box.stage)):
        raise ToolError("No test command is set or was found. Use run_command.")
    return await _run_known(box, checks)


@tool()
async def run_build(box: Toolbox) -> str:
    """Build the project."""
    if not (command := box.stage.settings.build_command.strip() or _find_build(box.stage)):
        raise ToolError("No build command is set or was found. Use run_command.")
    return await _run_known(box, [Check(command)])


async def _run_known(box: Toolbox, checks: Sequence[Check]) -> str:
    """These take no command from the model, which is why they need no confirmation."""
    commands = "; ".join(check.command for check in checks)
    await box.begin(Action("check", commands))
    if report := await failures_of(box.stage, checks):
        raise ToolError(report)
    return f"Passed: {commands}"


async def find_tests(stage: Stage) -> Sequence[Check]:
    settings, workspace = stage.settings, stage.workspace
    if settings.test_command.strip() or settings.no_check:
        return [] if settings.no_check else [Check(settings.test_command)]
    if settings.checks:
        return as_checks(settings.checks)
    detected = await asyncio.to_thread(detect_check, workspace.git, await workspace.snapshot(), workspace.main)
    return [detected] if detected else []


async def failures_of(stage: Stage, checks: Sequence[Check]) -> str:
    """Empty if they all pass."""
    running = asyncio.ensure_future(run_checks(stage.shell, checks))
    try:
        # A check has its own time limit, and its silence is not the agent's.
        while not (await asyncio.wait([running], timeout=min(5, stage.settings.idle_timeout * 30)))[0]:
            stage.watch.alive()
    finally:
        running.cancel()
    return "\n\n".join(f"$ {each.command}\n{each.output}" for each in running.result() if each.status == "failed")


def _find_build(stage: Stage) -> str | None:
    for name, pattern, command in _BUILDS:
        data = read_inside(stage.root, name, 1_000_000)
        if data is not None and re.search(pattern.encode(), data):
            return command
    return None
