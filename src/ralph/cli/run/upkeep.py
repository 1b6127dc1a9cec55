"""The flags of `ralph run` that look at a run, or repair it, and start none."""

import time
from contextlib import suppress
from datetime import UTC, datetime
from json import loads
from pathlib import Path

from ralph.cli.output import print_json, say
from ralph.config.settings import Settings
from ralph.journal.ledger import Ledger
from ralph.journal.status import Status
from ralph.text import MAX_TEXT_BYTES
from ralph.work.places import STATUS, ralph_folder
from ralph.work.runs import SESSION, checkout_runs, current_status
from ralph.workspace.files import read_inside
from ralph.workspace.repository import Repository
from ralph.workspace.sandbox import hold

_STATES = {
    "running": "running",
    "new": "not started",
    "clean": "completed",
    "complete": "completed",
    "agent failed": "error",
    "bug": "error",
}


def status_record(status: Status, repository: Repository) -> dict[str, object]:
    """The first eight fields are those that people's scripts and dashboards already read."""
    ledger, running = Ledger(repository.state), status.state == "running"
    waits = running and status.waits_until > time.time()
    return {
        "timestamp": datetime.fromtimestamp(status.updated or time.time(), UTC).isoformat(timespec="seconds"),
        "loop_count": status.iteration,
        "calls_made_this_hour": ledger.used()[0],
        "max_calls_per_hour": status.calls_limit,
        "last_action": "waiting" if waits else "executing" if running else status.state,
        "status": _STATES.get(status.state, "stopped"),
        "exit_reason": status.reason,
        "next_reset": time.strftime("%H:%M:%S", time.localtime(status.waits_until)) if waits else "",
        "task": status.task,
        "open_tasks": status.open_tasks,
        "tasks": status.tasks,
        "circuit": _circuit(status),
        "v": 1,
    }


def _circuit(status: Status) -> str:
    return status.circuit.upper().replace("-", "_")


def _latest(repository: Repository) -> Status:
    return next(map(current_status, checkout_runs(repository)), Status())


def status(json: bool) -> None:
    repository = Repository.find(".")
    record, path = status_record(_latest(repository), repository), f"{ralph_folder()}/{STATUS}"
    # Before the first run here, the file is another loop's.
    if not checkout_runs(repository) and (data := read_inside(repository.git.root, path, MAX_TEXT_BYTES)):
        with suppress(ValueError):
            record = loads(data)
    print_json(record)


def circuit_status(json: bool) -> None:
    state = _circuit(_latest(Repository.find(".")))
    _report(json, {"circuit": state}, state)


def reset_circuit(json: bool) -> None:
    from ralph.journal.journal import Journal
    from ralph.journal.views import Views
    from ralph.loop import guards

    repository = Repository.find(".")
    with hold(repository, repository.git.root):
        for folder in reversed(checkout_runs(repository)):
            views = Views(folder)
            guards.reset_circuit(Journal(folder, [views]))
            views.write()
    _report(json, {"circuit": "CLOSED"}, "The circuit is closed.")


def reset_session(json: bool) -> None:
    for folder in checkout_runs(Repository.find(".")):
        (folder / SESSION).unlink(missing_ok=True)
    _report(json, {"session": None}, "The next pass starts a new conversation.")


def rollback(name: str | None, settings: Settings, json: bool) -> None:
    import asyncio

    from ralph.workspace.backups import list_backups

    repository = Repository.find(".")
    if not name:
        names = list_backups(repository.git)
        return _report(json, names, "\n".join(names) or "There are no backups. --backup makes one before each pass.")
    left = repository.git.branch() or repository.require_commit()[:12]
    kept = asyncio.run(_roll_back(repository.git.root, name, settings))
    saved = f", and what was uncommitted is in {kept}" if kept else ""
    return _report(json, {"branch": name, "left": left, "kept": kept}, f"On {name}. {left} is unchanged{saved}.")


async def _roll_back(root: Path, name: str, settings: Settings) -> str | None:
    from ralph.loop.target import CHECKOUT, locate
    from ralph.workspace.backups import roll_back

    async with locate(root, CHECKOUT, settings, whole_branch=False).open() as workspace:
        return await roll_back(workspace, name)


def _report(json: bool, value: object, words: str) -> None:
    if json:
        print_json(value)
    else:
        say(words)
