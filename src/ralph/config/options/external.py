"""Agent CLIs and containers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from ralph.config.option import option

NPX_CLAUDE = "npx @anthropic-ai/claude-code"
STOCK_IMAGE = "ralph-sandbox:latest"


@dataclass(frozen=True, kw_only=True)
class ExternalOptions:
    agent_args: Sequence[str] = option(
        (),
        "An argument for the developer's CLI, as are those after --.",
        flags=("--agent-arg",),
        project=False,
        metavar="ARG",
    )
    agent_command: str | None = option(
        None, "The agent `command`: it reads a prompt on stdin and prints its answer.", project=False, metavar="CMD"
    )
    allowed_tools: str | None = option(
        None, "All that the developer may use, such as `Read,Edit,Bash(npm *)`.", env=("ALLOWED_TOOLS",), metavar="LIST"
    )
    permission_mode: Literal["default", "acceptEdits", "auto", "dontAsk", "bypassPermissions", "plan"] | None = option(
        None, "claude's permission mode as developer.", metavar="MODE"
    )
    output_format: Literal["json", "text"] = option(
        "json", "What claude prints. Text has no tool calls or costs.", env=("CLAUDE_OUTPUT_FORMAT",)
    )
    claude_command: str = option(
        "claude", "How claude is started.", flags=(), env=("CLAUDE_CODE_CMD",), project=("claude", NPX_CLAUDE)
    )
    claude_model: str | None = option(None, "The model, where the agent is claude.", flags=(), env=("CLAUDE_MODEL",))
    claude_min_version: str | None = option(None, "Refuse an older claude.", flags=(), env=("CLAUDE_MIN_VERSION",))
    claude_auto_update: bool = option(
        False, "Run `claude update` first.", flags=(), env=("CLAUDE_AUTO_UPDATE",), project=(False,)
    )

    sandbox_image: str = option(
        STOCK_IMAGE, "The container's image.", env=("SANDBOX_DOCKER_IMAGE",), project=(STOCK_IMAGE,), metavar="IMAGE"
    )
    sandbox_network: str = option(
        "bridge", "The container's network.", env=("SANDBOX_DOCKER_NETWORK",), project=("bridge", "none"), metavar="NET"
    )
    sandbox_template: str = option(
        "base", "For e2b, which is not supported yet.", env=("SANDBOX_E2B_TEMPLATE",), project=("base",), metavar="NAME"
    )
    dev_ports: Sequence[int] = option((), "A port for --ports. Repeatable.", flags=("--port",), metavar="N")
    ports: bool = option(False, "Publish the container's dev ports on 127.0.0.1, and exit.", stored=False)
    login: bool = option(False, "Log the agent in inside its container, and exit.", stored=False)
    print_name: bool = option(False, "Print the container's name, and exit.", stored=False)
