"""From a command's settings to a loop in the checkout, with the listeners that they ask for."""

import sys
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from ralph import Loop
from ralph.cli.containers import container_command
from ralph.cli.dispatch import Invocation
from ralph.cli.run import tmux
from ralph.cli.run.environment import take_shell_init
from ralph.cli.run.live import Streaming, Verbose
from ralph.cli.run.notify import Notifier
from ralph.cli.run.preview import preview
from ralph.cli.run.status_file import StatusFile
from ralph.cli.running import run_loop
from ralph.config.project import ProjectFiles
from ralph.config.settings import Settings
from ralph.config.sources import Resolved, resolve
from ralph.journal.journal import Listener
from ralph.storage import make_folder
from ralph.work.find import find_work
from ralph.work.goal import Goal
from ralph.work.listed import ListWork
from ralph.workspace.programs import project_root
from ralph.workspace.repository import Repository


def start_list(given: Settings, again: str, *, json: bool, monitor: Invocation | None) -> int:
    _prepare(given)
    return _start(find_work(".", given), given, again, json, monitor)


def start_goal(condition: str, given: Settings, again: str, *, json: bool, monitor: Invocation | None) -> int:
    settings = _prepare(given)
    if settings.goal_budget is not None and "budget" not in given.given:
        given = given.with_(budget=min(limit for limit in (settings.budget, settings.goal_budget) if limit is not None))
    return _start(Goal(condition), given, again, json, monitor)


def _prepare(given: Settings) -> Settings:
    container_command(given)
    settings = _resolve(given).settings
    if settings.shell_init_file:
        take_shell_init(Path(settings.shell_init_file).expanduser())
    return settings


def _resolve(given: Settings, work: ListWork | Goal | None = None) -> Resolved:
    return resolve(given, ProjectFiles.in_folder(project_root(Path.cwd())), work.defaults if work else None)


def _start(work: ListWork | Goal, given: Settings, again: str, json: bool, monitor: Invocation | None) -> int:
    resolved = _resolve(given, work)
    if resolved.settings.dry_run:
        preview(work, resolved, json)
        return 0
    if resolved.settings.live and resolved.settings.output_format == "text":
        given = given.with_(output_format="json")
    repository = Repository.find(".")
    if monitor and not tmux.is_inside():
        return tmux.run_in_session(monitor)
    with ExitStack() as stack:
        if monitor:
            stack.enter_context(tmux.dashboard())
        listeners = _listeners(work, resolved.settings, repository, stack, json)
        return run_loop(Loop(".", settings=given, work=work, listeners=listeners, again=again), json=json).exit_code


def _listeners(
    work: ListWork | Goal, settings: Settings, repository: Repository, stack: ExitStack, json: bool
) -> list[Listener]:
    def show(line: str) -> None:
        # Looked up each time: the live line replaces the stream while it is drawn.
        print(line, file=sys.stderr if json else sys.stdout, flush=True)

    listeners: list[Listener] = [StatusFile(repository, work)] if isinstance(work, ListWork) else []
    if settings.live:
        listeners.append(Streaming(show, settings.show_tool_args))
    if settings.verbose:
        listeners += [Verbose(show), Verbose(partial(_log, repository))]
    if settings.notify:
        listeners.append(stack.enter_context(Notifier(settings.project_name or repository.main.name, settings.webhook)))
    return listeners


def _log(repository: Repository, line: str) -> None:
    with (make_folder(repository.state) / "verbose.log").open("a", encoding="utf-8") as file:
        file.write(f"{time.strftime('%Y-%m-%d %H:%M:%S')}{line}\n")
