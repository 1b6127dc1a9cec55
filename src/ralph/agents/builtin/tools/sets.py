"""Which tools a role is offered. Each definition is paid for in every request."""

from ralph.agents.builtin.tools.files import delete_file, edit_file, read_file, write_file
from ralph.agents.builtin.tools.meta import ask_user, declare_done, declare_failed, delegate
from ralph.agents.builtin.tools.navigation import find_references, find_symbol, go_to_definition, hover, read_symbol
from ralph.agents.builtin.tools.recall import recall, remember
from ralph.agents.builtin.tools.search import explain_code, list_dir, load_files, search_codebase
from ralph.agents.builtin.tools.shell import run_build, run_command, run_test
from ralph.agents.builtin.tools.tool import Tool
from ralph.agents.builtin.tools.web import search_web, service
from ralph.agents.seam import Brief, Stage
from ralph.config.settings import Settings
from ralph.errors import UsageError
from ralph.text import one_line

ASSISTANT = "assistant"
"""The role of the agent on its own, which has every tool."""

READING = (read_file, list_dir, search_codebase, run_command)
WRITING = (*READING, write_file, edit_file, declare_done, declare_failed)
NAVIGATION = (go_to_definition, find_references, hover)
FOR_ANY_ROLE = (load_files, explain_code, find_symbol, read_symbol, *NAVIGATION, run_test, run_build)
# A reviewer does not get `recall`, since the developer can write what it would read.
FURTHER = (*FOR_ANY_ROLE, delete_file, remember, recall, ask_user)


def tools_for(brief: Brief, stage: Stage) -> tuple[Tool, ...]:
    settings, writes = stage.settings, brief.access == "write"
    wanted = FURTHER if brief.role == ASSISTANT else (*asked_for(settings), *(NAVIGATION if settings.lsp else ()))
    further = [tool for tool in (FURTHER if writes else FOR_ANY_ROLE) if tool in wanted]
    web = [search_web] if writes and service(settings) else []
    tools = () if brief.access == "none" else (*(WRITING if writes else READING), *further, *web)
    return (*tools, delegate) if brief.delegates else tools


def asked_for(settings: Settings) -> list[Tool]:
    by_name = {tool.name: tool for tool in FURTHER}
    if unknown := [name for name in settings.extra_tools if name not in by_name]:
        raise UsageError(f"There is no further tool {one_line(unknown[0])}. --tool takes {', '.join(by_name)}.")
    return [by_name[name] for name in settings.extra_tools]
