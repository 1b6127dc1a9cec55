"""One module per type of step. A step returns a line on what it did, or raises `RalphError`. Each is safe to repeat."""

from collections.abc import Awaitable, Callable

from ralph.compose.definition import Step
from ralph.compose.sitting import Sitting
from ralph.compose.steps import command, distill, loop, pull_request, role
from ralph.config.settings import Settings

PERFORM: dict[str, Callable[[Step, Settings, Sitting], Awaitable[str]]] = {
    "role": role.perform,
    "ralph": loop.perform,
    "command": command.perform,
    "distill": distill.perform,
    "pull-request": pull_request.perform,
}
