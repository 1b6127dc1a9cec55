"""`ralph checkpoint`."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Annotated

import typer

import ralph
from ralph.cli.flags import Json, with_options
from ralph.cli.output import print_json, say, warn
from ralph.config.options.isolation import IsolationOptions
from ralph.errors import UsageError
from ralph.text import count, one_line

if TYPE_CHECKING:
    from ralph.assistant.checkpoints import Checkpoint
    from ralph.assistant.keeper import Keeper
    from ralph.assistant.sessions import Session

Id = Annotated[str | None, typer.Option("--session", help="[default: the latest here that fits]", metavar="ID")]
Which = Annotated[str, typer.Argument(help="Its name or number.", metavar="CHECKPOINT")]


def list_(session: Id = None, json: Json = False) -> None:
    from ralph.assistant.checkpoints import list_checkpoints
    from ralph.cli.chat.tables import print_checkpoints

    owner = next(filter(list_checkpoints, _sessions(session)), None)
    if json:
        print_json([{"session": owner.id, **vars(each)} for each in list_checkpoints(owner)] if owner else [])
    elif owner:
        print_checkpoints(owner, list_checkpoints(owner))
    else:
        say("There are no checkpoints. Make one: ralph checkpoint create NAME")


def show(checkpoint: Which, session: Id = None, json: Json = False) -> None:
    from ralph.cli.chat.tables import age

    owner, found = _find(checkpoint, session)
    if json:
        return print_json({"session": owner.id, **vars(found)})
    say(f"Checkpoint {found.number}, {found.name}: session {owner.id}, turn {found.turn}, {age(found.created)}")
    say(f"Snapshot: {found.tree}" + (f"\nCommit: {found.git_sha}" if found.git_sha else ""))
    say(
        "\n  ".join([f"{count(len(found.files), 'file')} changed since the session began", *map(one_line, found.files)])
    )


@with_options(IsolationOptions)
def create(
    settings: "ralph.Settings", name: Annotated[str, typer.Argument()], session: Id = None, json: Json = False
) -> None:
    """In the latest session here, or a new one. It holds every file that git does not ignore."""
    from ralph.assistant.checkpoints import check_name
    from ralph.assistant.folders import repository_for
    from ralph.assistant.sessions import Session
    from ralph.cli.chat.tables import describe_creation

    async def make(keeper: "Keeper") -> "Checkpoint":
        return await keeper.commit(await keeper.create(name))

    check_name(name)
    owner = next(iter(_sessions(session)), None) or Session.start(repository_for(".").git.root)
    made = _holding(owner, settings, make)
    print_json({"session": owner.id, **vars(made)}) if json else say(describe_creation(made))


@with_options(IsolationOptions)
def revert(
    settings: "ralph.Settings",
    checkpoint: Which,
    session: Id = None,
    files_only: Annotated[bool, typer.Option("--files-only", help="Leave the conversation as it is.")] = False,
    json: Json = False,
) -> None:
    """The branch, the index and the files that git ignores stay as they are."""
    from ralph.cli.chat.tables import describe_revert

    owner, found = _find(checkpoint, session)
    safety = _holding(owner, settings, lambda keeper: keeper.revert(found, files_only=files_only))
    record = {"session": owner.id, "restored": found, "undo": safety}
    print_json(record) if json else say(describe_revert(found, safety, files_only=files_only))


def _sessions(id: str | None) -> "list[Session]":
    from ralph.assistant.folders import repository_for
    from ralph.assistant.sessions import find_session, list_sessions

    return [find_session(id)] if id is not None else list_sessions(repository_for(".").git.root)


def _find(wanted: str, id: str | None) -> "tuple[Session, Checkpoint]":
    """A number means the session that `list` shows. A name may be in an earlier one."""
    from ralph.assistant.checkpoints import list_checkpoints, lookup_checkpoint

    owners = list(filter(list_checkpoints, _sessions(id)))
    for owner in owners[:1] if wanted.isdigit() else owners:
        if found := lookup_checkpoint(owner, wanted):
            return owner, found
    raise UsageError(f"There is no checkpoint {one_line(wanted)}. `ralph checkpoint list` shows them.")


def _holding(
    session: "Session", settings: "ralph.Settings", work: "Callable[[Keeper], Awaitable[Checkpoint]]"
) -> "Checkpoint":
    from ralph.assistant.place import Place
    from ralph.loop.interrupts import run_sync

    async def held() -> "Checkpoint":
        async with place.hold(session, warn) as keeper:
            return await work(keeper)

    place = Place.at(session.workspace, settings)
    if str(place.root) != session.workspace:
        raise UsageError(f"{session.workspace} has become part of {place.root}, which this session does not cover.")
    return run_sync(held())
