"""`ralph sessions`."""

from typing import Annotated, Any

import typer

from ralph.cli.flags import Json
from ralph.cli.output import print_json, print_table, say
from ralph.errors import UsageError
from ralph.text import clip, count, dollars, one_line

_MARKS = {
    "trimmed": "[Old tool output was dropped from what the model is sent.]",
    "compacted": "[The conversation so far was summarised for the model.]",
    "rewound": "[The conversation was cleared or reverted.]",
}


def list_(json: Json = False) -> None:
    """Those of every folder, the latest first."""
    from ralph.assistant.sessions import list_sessions
    from ralph.cli.chat.tables import age

    sessions = list_sessions()
    if json:
        return print_json(sessions)
    if not sessions:
        return say('There are no sessions. Start one: ralph "fix the flaky test"')
    rows = [(s.id, s.status, s.turns, age(s.updated), s.model, s.workspace, one_line(s.task, 40)) for s in sessions]
    print_table([("ID", "Status", "Turns", "When", "Model", "Workspace", "Task"), *rows])


def show(id: Annotated[str, typer.Argument(help="A session's id, or its start.")], json: Json = False) -> None:
    """With what compaction, /clear and reverts have since hidden from the model."""
    from ralph.assistant.sessions import find_session
    from ralph.secrets import Secrets
    from ralph.storage import Lines

    session, redact = find_session(id), Secrets().redact
    entries = [{key: value for key, value in entry.items() if key != "raw"} for entry in Lines(session.conversation)]
    if json:
        return print_json({**vars(session), "messages": entries})
    say(f"Session {session.id} in {session.workspace}: {session.status}")
    say(f"{session.provider}/{session.model}; {count(session.turns, 'turn')}, {dollars(session.cost)}")
    for text in filter(None, map(_describe, entries)):
        say(f"\n{redact(text)}")


def _describe(entry: dict[str, Any]) -> str:
    match entry["kind"]:
        case "said":
            return f"User: {entry['text']}"
        case "reply":
            calls = [f"Call: {call['name']} {one_line(str(call['arguments']), 400)}" for call in entry["calls"]]
            return "\n".join([f"Agent: {entry['text']}", *calls] if entry["text"] else calls)
        case "result":
            return f"{'Error' if entry['failed'] else 'Result'}: {clip(entry['text'], 600)}"
    return _MARKS.get(entry["kind"], "")


def clean(
    older_than: Annotated[
        float | None, typer.Option("--older-than", min=0, metavar="DAYS", help="[default: clean_after_days, 30]")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Remove those with checkpoints too.")] = False,
    json: Json = False,
) -> None:
    """A session with checkpoints is kept without --force, as they may hold the only copy of some work."""
    from ralph.assistant import sessions
    from ralph.assistant.checkpoints import list_checkpoints

    old = sessions.older_than(_usual_days() if older_than is None else older_than)
    kept = [session.id for session in old if not force and list_checkpoints(session)]
    kept += [session.id for session in old if session.id not in kept and session.is_running()]
    removed = [session for session in old if session.id not in kept]
    for session in removed:
        session.remove()
    if json:
        return print_json({"removed": [session.id for session in removed], "kept": kept})
    say(f"Removed {count(len(removed), 'session')}.")
    if kept:
        say(f"Kept {', '.join(kept)}: in use, or with checkpoints, which need --force.")


def _usual_days() -> float:
    """The user's own setting. One project's file does not decide about the sessions of others."""
    from ralph.config.project import ProjectFiles
    from ralph.config.settings import Settings
    from ralph.config.sources import resolve

    if not (days := resolve(Settings(), ProjectFiles()).settings.clean_after_days):
        raise UsageError("clean_after_days is 0, for never. Pass --older-than DAYS.")
    return days
