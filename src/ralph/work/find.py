"""The work of a checkout: named in the settings, or found by its files."""

from pathlib import Path

from ralph.config.project import ProjectFiles
from ralph.config.settings import Settings
from ralph.config.sources import Resolved, resolve
from ralph.errors import ToolError, UsageError
from ralph.work import places
from ralph.work.checklist import Checklist
from ralph.work.layout import layout
from ralph.work.listed import ListWork
from ralph.work.runs import checkout_runs
from ralph.work.shelf import Shelf
from ralph.work.standing import StandingPrompt
from ralph.work.tasklist import TaskList
from ralph.workspace.files import inside
from ralph.workspace.programs import project_root
from ralph.workspace.repository import Repository
from ralph.workspace.sandbox import is_busy

NOTHING = "There is no plan, task list or prompt here. Run `ralph init`, or name one with --plan, --tasks or --prompt."


def find_work(repo: Path | str = ".", settings: Settings | None = None) -> ListWork:
    """For `Loop(".", work=…)`. Raises `UsageError` if there is none, more than one, or a broken one."""
    root = project_root(Path(repo).resolve())
    resolved = resolve(settings or Settings(), ProjectFiles.in_folder(root))
    try:
        return _choose(root, Path(repo).resolve(), resolved)
    except UsageError:
        if not _restore_after_crash(root):
            raise
    return _choose(root, Path(repo).resolve(), resolved)


def _restore_after_crash(root: Path) -> bool:
    """A killed command's agent may have deleted the very file by which its work is found. It comes back once."""
    if not (root / ".git").exists() or is_busy(repository := Repository.find(root), root):
        return False
    restored = [shelf for folder in checkout_runs(repository) if (shelf := Shelf(root, folder)).restore()]
    for shelf in restored:
        shelf.clear()
    return bool(restored)


def _choose(root: Path, here: Path, resolved: Resolved) -> ListWork:
    settings, named = resolved.settings, _named(root, here, resolved)
    folder = _within(root, root / settings.dir, "$RALPH_DIR")
    lists = [(kind, path) for kind, path in named.items() if kind != "prompt"]
    found = lists or list(named.items()) or places.candidates(root, folder)
    if not found:
        raise UsageError(NOTHING)
    if len(found) > 1:
        choices = " or ".join(f"--{kind} {path}" for kind, path in found)
        raise UsageError(f"There is more than one piece of work here. Choose with {choices}.")
    kind, path = found[0]
    files = layout(root, kind, _within(root, root / path, path), folder, named.get("prompt"))
    checklist = Checklist(files.list, settings.optional_sections, may_be_empty=kind == "prompt")
    format = TaskList(files.list) if kind == "tasks" else checklist
    work = StandingPrompt(files, format) if kind == "prompt" else ListWork(files, format)
    work.survey(root)
    return work


def _named(root: Path, here: Path, resolved: Resolved) -> dict[str, str]:
    """A flag's path is from the current folder, and it overrules what the settings name."""
    values = [value for kind in ("plan", "tasks", "prompt") if (value := resolved.values.get(kind)) and value.value]
    flags, named = [value for value in values if value.origin.startswith("--")], {}
    for value in flags or values:
        path = (here if flags else root) / str(value.value)
        named[value.name] = _within(root, path, value.origin.rstrip(","))
        if not path.is_file():
            raise UsageError(f"{value.origin} names {value.value}, which is not a file.")
    return named


def _within(root: Path, path: Path, origin: str) -> str:
    try:
        return inside(root, path).as_posix()
    except ToolError as error:
        raise UsageError(f"{origin} leads out of the project, to {path.resolve()}. Move that into {root}.") from error
