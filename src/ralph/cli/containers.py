"""--print-name, --login and --ports: they see to the container, and run no loop."""

import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from uuid import uuid4

import typer

from ralph import storage
from ralph.cli.output import say
from ralph.config.settings import Settings
from ralph.errors import UsageError
from ralph.outcome import Outcome
from ralph.text import read_text

_USUAL_PORT = 3000


def container_command(given: Settings, name: str | None = ".", repo: Path | str = ".") -> None:
    """Exits if one of the three was given. `name` is a sandbox, as in `Loop`."""
    if not (given.print_name or given.login or given.ports):
        return
    from ralph.agents.choose import default_agent, name_and_model
    from ralph.loop.target import locate
    from ralph.workspace.container import ENGINES
    from ralph.workspace.container_engine import container_name

    target = locate(repo, name, given, create=not given.ports, whole_branch=False)
    settings, root = target.settings, target.sandbox.path if target.sandbox else target.repository.git.root
    contained = settings if settings.isolation in ENGINES else replace(settings, isolation="docker")
    named = (settings.agent or "").partition(":")[0] or default_agent(contained, target.repository.main)
    agent, _ = name_and_model(named, contained)
    if given.print_name:
        say(container_name(agent, root))
    elif settings.isolation not in ENGINES:
        raise UsageError(
            f"--{'login' if given.login else 'ports'} is for a container. Add --isolation docker or podman."
        )
    elif given.login:
        _log_in(agent, settings)
    else:
        _publish(settings.with_(agent=agent), root, target.repository.common)
    raise typer.Exit


def _log_in(agent: str, settings: Settings) -> None:
    from ralph.agents.external.clis import CLIS, command_of
    from ralph.agents.external.program import find
    from ralph.workspace.container import Container
    from ralph.workspace.container_engine import Mount

    if agent not in CLIS or agent == "command":
        raise UsageError(f"The agent {agent} has no login. Name a CLI with --agent.")
    container = Container(settings)
    container.engine.image_id()
    home = storage.make_folder(container.logins(agent))
    options = [
        "-it" if sys.stdin.isatty() else "-i",
        f"--env=HOME={home}",
        "--env=NO_BROWSER=true",
        f"--workdir={home}",
    ]
    network = "bridge" if settings.sandbox_network == "none" else settings.sandbox_network
    start = container.engine.once(f"ralph-{agent}-login-{uuid4().hex[:8]}", [Mount(home)], network, options)
    login = [*find(command_of(agent, settings), on_host=False), *(settings.agent_args or CLIS[agent].login)]
    if status := subprocess.run([*start, *login], check=False).returncode:
        say(f"{agent}'s login exited with status {status}.")
        raise typer.Exit(Outcome.AGENT_FAILED)
    say(f"{agent}'s login is kept in {home}, for all of its containers.")


def _publish(settings: Settings, root: Path, git: Path) -> None:
    from ralph.workspace.container import Container
    from ralph.workspace.repository import Repository
    from ralph.workspace.sandbox import hold

    ports = sorted(set(settings.dev_ports or _named_ports(root) or [_USUAL_PORT]))
    if wrong := [port for port in ports if not 0 < port < 65536]:
        raise UsageError(f"--port cannot be {wrong[0]}: it must be from 1 to 65535.")
    container = Container(settings)
    if container.network in ("none", "host"):
        raise UsageError(f"There is nothing to publish on the network {container.network}. Drop --ports or that.")
    # It takes a new container, which a running loop would not survive.
    with hold(Repository.find(root), root):
        container.start(root, git, ports)
    for port in ports:
        say(f"http://127.0.0.1:{port} leads to port {port} of {container.name(root)}.")


def _named_ports(root: Path) -> list[int]:
    """A task list's prompt says where the app runs."""
    prompt = root / ".agent/PROMPT.md"
    return [int(port) for port in re.findall(r"localhost:(\d{2,5})\b", read_text(prompt) if prompt.is_file() else "")]
