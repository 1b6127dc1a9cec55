"""The table of agent CLIs."""

import re
from collections.abc import Sequence

from ralph.agents.external.adapter import Adapter
from ralph.agents.external.agent import ExternalAgent
from ralph.agents.external.claude import Claude
from ralph.agents.external.codex import Codex
from ralph.agents.external.command import OwnCommand
from ralph.agents.external.copilot import Copilot
from ralph.agents.external.cursor import Cursor
from ralph.agents.external.gemini import Gemini
from ralph.agents.external.opencode import Opencode
from ralph.agents.external.program import Program, find
from ralph.config.options.external import NPX_CLAUDE
from ralph.config.settings import Settings
from ralph.errors import UsageError
from ralph.text import one_line
from ralph.workspace.container import ENGINES
from ralph.workspace.programs import find_installed

CLIS: dict[str, type[Adapter]] = {
    cli.name: cli for cli in (Claude, Codex, Copilot, Cursor, Gemini, Opencode, OwnCommand)
}


def external_agent(name: str, model: str | None, settings: Settings, arguments: Sequence[str] = ()) -> ExternalAgent:
    adapter = CLIS[name]
    program = Program(find(command_of(name, settings), on_host=settings.isolation not in ENGINES), adapter.unpacks)
    if adapter is Claude:
        program.oldest, program.updates = settings.claude_min_version, settings.claude_auto_update
        if program.oldest and not re.fullmatch(r"\d+(\.\d+)*", program.oldest):
            raise UsageError(f"CLAUDE_MIN_VERSION cannot be {one_line(program.oldest)}. Write it as 2.1.0.")
    return ExternalAgent(adapter, program, settings, model, arguments)


def command_of(name: str, settings: Settings) -> str:
    if name == OwnCommand.name:
        if not settings.agent_command:
            raise UsageError("The agent `command` needs its command. Pass --agent-command.")
        return settings.agent_command
    # npx would take its package and its registry from the work tree, so that spelling means the installed claude.
    if name == Claude.name and settings.claude_command != NPX_CLAUDE:
        return settings.claude_command
    return CLIS[name].program


def installed(settings: Settings) -> list[str]:
    """In the order in which they are preferred."""
    own_claude = settings.claude_command not in (Claude.program, NPX_CLAUDE)
    return [
        name
        for name, cli in CLIS.items()
        if cli is not OwnCommand and (find_installed(cli.program) or (cli is Claude and own_claude))
    ]
