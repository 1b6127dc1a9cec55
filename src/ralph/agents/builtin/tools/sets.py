"""Which tools a role is offered. Each definition is paid for in every request."""

from ralph.agents.builtin.tools.files import edit_file, read_file, write_file
from ralph.agents.builtin.tools.meta import declare_done, declare_failed, delegate
from ralph.agents.builtin.tools.search import list_dir, search_codebase
from ralph.agents.builtin.tools.shell import run_command
from ralph.agents.builtin.tools.tool import Tool
from ralph.agents.seam import Brief, Stage

READING = (read_file, list_dir, search_codebase, run_command)
WRITING = (*READING, write_file, edit_file, declare_done, declare_failed)


def tools_for(brief: Brief, stage: Stage) -> tuple[Tool, ...]:
    tools = {"none": (), "read": READING, "write": WRITING}[brief.access]
    return (*tools, delegate) if brief.delegates else tools
