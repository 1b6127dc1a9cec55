"""Running commands."""

from ralph.agents.builtin.tools.blocked import blocked_by
from ralph.agents.builtin.tools.tool import Toolbox, tool
from ralph.errors import Denied, ToolError
from ralph.text import printable
from ralph.workspace.checks import describe_failure, was_denied
from ralph.workspace.isolation import Command

MAX_COMMAND_BYTES = 120_000
_REST = "\n[For all of the output, redirect it to a file in $TMPDIR and read parts of that.]"


@tool(repeatable=False)
async def run_command(box: Toolbox, command: str, timeout: int = 600) -> str:
    """Run a shell command in the project's root. `timeout` is in seconds."""
    if "\0" in command or len(command.encode()) > MAX_COMMAND_BYTES:
        raise ToolError(f"A command can have {MAX_COMMAND_BYTES:,} bytes and no NUL. Write a script and run that.")
    if rule := blocked_by(command, box.stage.settings.blocked_commands):
        raise Denied(f"`{rule}` is refused by the user's setting blocked_commands. Find another way.")
    finished = await box.stage.shell.run(Command.shell(command, max(timeout, 1)), on_output=box.stage.watch.alive)
    rest = _REST if finished.omitted else ""
    if finished.ok:
        return (printable(finished.output).rstrip() or "[no output]") + rest
    failure = Denied if was_denied(finished, box.stage.shell) else ToolError
    raise failure(rest.lstrip() + describe_failure(finished, box.stage.shell))
