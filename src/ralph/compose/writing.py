"""`distill` on its own, outside any composition."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from ralph.compose.sitting import Sitting
from ralph.compose.steps.distill import FILE, distil
from ralph.config.settings import Settings
from ralph.errors import UsageError
from ralph.journal.steps import DocumentWritten
from ralph.loop.api import Loop
from ralph.loop.interrupts import run_sync
from ralph.loop.run import Run
from ralph.loop.target import CHECKOUT, locate
from ralph.work.request import Request, check_request
from ralph.workspace import documents
from ralph.workspace.bases import checkout_base
from ralph.workspace.repository import Repository
from ralph.workspace.sandbox import lookup


@dataclass(frozen=True)
class Distilled:
    request: str
    changes: str
    """What was added, clarified and cut."""
    path: Path


@asynccontextmanager
async def outside_a_composition(loop: Loop) -> AsyncIterator[tuple[Run, Sitting]]:
    target = await asyncio.to_thread(locate, loop.repo, loop.name, loop.settings, base=loop.base, branch=loop.branch)
    folder = target.repository.run_folder(target.run_name(loop.work.name if loop.work else Request.name))
    sitting = Sitting(loop, target, folder)
    async with sitting.open(loop.settings) as run:
        yield run, sitting


async def adistill(
    name: str | None = None,
    request: str | None = None,
    settings: Settings | None = None,
    *,
    repo: Path | str = ".",
    base: str | None = None,
    branch: str | None = None,
    from_impl: bool = False,
) -> Distilled:
    loop, repository = Loop(name, None, settings or Settings(), repo, base, branch), Repository.find(repo)
    in_checkout = name in (None, CHECKOUT) and not branch and not lookup(repository)
    if request is not None or (from_impl and in_checkout):
        # Work of its own, so that the request that a sandbox or this checkout already has stays as it is.
        work = Request("" if request is None else check_request(request), name="distill")
        loop = replace(loop, name=CHECKOUT if in_checkout else name, work=work)
    elif from_impl:
        # A sandbox that only holds a branch has no request, which only a review can do without.
        loop = replace(loop, settings=loop.settings.with_(review=True))
    async with outside_a_composition(loop) as (run, sitting):
        if in_checkout and from_impl:
            run = replace(run, base=await asyncio.to_thread(checkout_base, repository.git, base) or "HEAD")
        if from_impl and not await run.workspace.changes(await run.diff_base(), await run.workspace.current()):
            raise UsageError(f"No file differs from {run.base}, so there is no change to write a request from.")
        text, changes = await distil(run, sitting, from_impl=from_impl)
        # A distill step's file is part of the request, which nothing drawn from the developer's diff may replace.
        file = f"new-{FILE}" if FILE in documents.names(run.folder) else FILE
        path = documents.show(run.workspace, run.folder, file, text)
        run.record(DocumentWritten(file, str(path)))
    return Distilled(text, changes, path)


def distill(
    name: str | None = None,
    request: str | None = None,
    settings: Settings | None = None,
    *,
    repo: Path | str = ".",
    base: str | None = None,
    branch: str | None = None,
    from_impl: bool = False,
) -> Distilled:
    """A better request: from a sandbox's request and documents, from `request`, or with `from_impl` from the diff."""
    return run_sync(adistill(name, request, settings, repo=repo, base=base, branch=branch, from_impl=from_impl))
