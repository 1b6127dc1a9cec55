"""From the command line to a session, and from there to one task or the chat."""

from dataclasses import dataclass
from pathlib import Path

from ralph.assistant.assistant import Assistant
from ralph.assistant.checkpoints import check_name, list_checkpoints, lookup_checkpoint
from ralph.assistant.place import Place
from ralph.assistant.sessions import Session, find_session, list_sessions, older_than
from ralph.cli.chat.screen import Screen
from ralph.cli.chat.tables import age, describe_creation
from ralph.cli.chat.user import Terminal
from ralph.cli.output import has_terminal, print_json
from ralph.config.settings import Settings
from ralph.errors import Stop, UsageError
from ralph.loop.interrupts import Interrupted, run_sync
from ralph.outcome import Outcome
from ralph.text import count, one_line


@dataclass(frozen=True)
class Wishes:
    task: str | None
    context: str
    workspace: str | None
    session: str | None
    resume: bool
    new_session: bool
    checkpoint: str | None
    dry_run: bool
    json: bool


def open_and_run(wishes: Wishes, given: Settings) -> int:
    screen = Screen(quiet=wishes.json)
    user = Terminal(screen, present=has_terminal() and not wishes.json)
    if wishes.task is None and not (user.present or wishes.resume or wishes.session):
        raise UsageError('The chat needs a terminal. Give a task instead: ralph "fix the flaky test"')
    if wishes.checkpoint is not None:
        check_name(wishes.checkpoint)
    named = find_session(wishes.session) if wishes.session else None
    place = Place.at(wishes.workspace or (named.workspace if named else "."), given)
    assistant = Assistant(place, _session(wishes, named, place, user), user, [screen])
    assistant.consent.dry_run = wishes.dry_run
    _tidy(place, assistant.session)
    screen.opening(assistant)
    # The same command, run again to carry on, must not move the name to the middle of the task.
    if wishes.checkpoint and not (
        _carries_on(wishes, assistant.session) and lookup_checkpoint(assistant.session, wishes.checkpoint)
    ):
        screen.note(describe_creation(run_sync(assistant.checkpoint(wishes.checkpoint))))
    if wishes.task is None and user.present:
        from ralph.cli.chat.repl import Chat

        return Chat(assistant, screen, user, wishes.context).run()
    return _one_task(assistant, screen, wishes)


def _one_task(assistant: Assistant, screen: Screen, wishes: Wishes) -> int:
    try:
        with screen.working():
            result = assistant.run(wishes.task, wishes.context)
    except Interrupted:
        reason = f"Interrupted. Nothing is lost; to carry on: ralph --resume {assistant.session.id}"
        raise Stop(Outcome.INTERRUPTED, reason) from None
    screen.ending(result, hint=True)
    if wishes.json:
        print_json({**vars(result), "outcome": result.label, "exit_code": int(result.outcome)})
    return result.outcome


def _session(wishes: Wishes, named: Session | None, place: Place, user: Terminal) -> Session | None:
    if named and Path(named.workspace) != place.root:
        raise UsageError(f"Session {named.id} belongs to {named.workspace}. Drop --workspace.")
    if named or wishes.new_session:
        return named
    last = next(iter(list_sessions(place.root)), None)
    if wishes.resume and not last:
        raise UsageError(f"There is no session to resume in {place.root}. Drop --resume.")
    if not last or wishes.resume or _carries_on(wishes, last):
        return last
    # With a task of its own, the user has moved on unless the last one was left unfinished.
    if user.present and place.settings.auto_resume and last.task and (wishes.task is None or last.brief):
        about = f"{count(last.turns, 'turn')}, {last.status}, {age(last.updated)}: {one_line(last.task, 60)}"
        return last if run_sync(user.choose(f"Resume session {last.id} ({about})?", "yn", "n")) == "y" else None
    return None


def _carries_on(wishes: Wishes, session: Session) -> bool:
    return bool(wishes.task and session.would_carry_on(wishes.task, wishes.context))


def _tidy(place: Place, current: Session) -> None:
    """Never a session with checkpoints, which may hold the only copy of some work."""
    days = place.settings.clean_after_days
    for session in older_than(days, place.root) if days else ():
        if session.id != current.id and not list_checkpoints(session):
            session.remove()
