"""Every option, declared once. A class is a group that commands take as a whole."""

from ralph.config.options.agents import AgentOptions
from ralph.config.options.builtin import ProviderOptions, ToolOptions
from ralph.config.options.external import ExternalOptions
from ralph.config.options.isolation import IsolationOptions
from ralph.config.options.limits import LimitOptions
from ralph.config.options.loop import CheckOptions, LoopOptions, SetupOptions

LOOP_GROUPS = (
    LoopOptions,
    CheckOptions,
    AgentOptions,
    SetupOptions,
    LimitOptions,
    IsolationOptions,
    ExternalOptions,
    ProviderOptions,
    ToolOptions,
)
"""The flags of every command that runs the loop."""
