"""What a submitter asks of the workers. It travels through the remote, and Temporal sees only its commit's id."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ralph.compose.batch.items import Item
from ralph.compose.batch.plan import Plan
from ralph.compose.fleet.parcels import commit_parcel, encode, read_record
from ralph.compose.sessions import lasting_flags
from ralph.config.option import flags_of
from ralph.config.settings import Settings
from ralph.config.sources import OPTIONS
from ralph.errors import UsageError
from ralph.text import read_text
from ralph.workspace.bases import project_files_at
from ralph.workspace.git import Git

_SUBMITTERS_OWN = {"pr", "remote", "headless", "budget"}


@dataclass(frozen=True)
class Order:
    name: str
    request: str
    issue: str | None
    key: str
    composition: str
    role: str | None
    base: str
    """A commit."""
    flags: dict[str, Any]
    budget: float | None
    """Its share."""

    @classmethod
    def read(cls, git: Git, commit: str, name: str) -> "Order":
        return cls(**read_record(git, commit, f"{name}.json"))


def may_travel(flags: Mapping[str, Any]) -> dict[str, Any]:
    """A submitter has no more say on a worker, or a worker on a submitter, than a project's file has."""

    def allowed(name: str, value: object) -> bool:
        choices = OPTIONS[name].project if name in OPTIONS and name not in {"setup", *_SUBMITTERS_OWN} else False
        return choices if isinstance(choices, bool) else value in choices

    return {name: value for name, value in flags.items() if allowed(name, value)}


def travelling_flags(given: Settings) -> dict[str, Any]:
    flags = may_travel(lasting_flags(given))
    if staying := sorted(given.given.keys() - flags.keys() - _SUBMITTERS_OWN):
        flag = (*flags_of(staying[0], OPTIONS[staying[0]]), staying[0])[0]
        raise UsageError(f"{flag} is each worker's own choice. Pass it to `composer worker`.")
    return flags


def check_base(plan: Plan, base: str) -> None:
    """Workers have only what is committed, so a check that is not would silently not be run."""
    git, file = plan.repository.git, plan.composition.file
    here, there = dict(plan.target.project.texts), dict(project_files_at(git, base).texts)
    if file and file.is_relative_to(plan.repository.main / ".ralph"):
        name = str(file.relative_to(plan.repository.main))
        here[name] = read_text(file).strip()
        there[name] = (git.maybe("cat-file", "blob", f"{base}:{name}") or "").replace("\r\n", "\n").strip("\ufeff \n")
    if differing := sorted(name for name in here if here[name] != there.get(name)):
        raise UsageError(f"Workers see only the base, where {differing[0]} is not as it is here. Commit it first.")
    if "filter=lfs" in (git.maybe("cat-file", "blob", f"{base}:.gitattributes") or ""):
        raise UsageError("Files in Git LFS cannot travel between workers. Run this batch without --temporal.")


def commit_orders(plan: Plan, items: Sequence[Item], base: str, flags: dict[str, Any]) -> str:
    """One commit for all, on top of the base, so that one push sends the code and every request."""
    budget = plan.target.settings.budget
    share = None if budget is None else budget / len(items)
    orders = (
        Order(item.name, item.request, item.issue, plan.key(item), plan.composition.name, plan.role, base, flags, share)
        for item in items
    )
    return commit_parcel(plan.repository.git, {f"{o.name}.json": encode(vars(o)) for o in orders}, "Requests", [base])
