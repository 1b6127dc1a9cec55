"""Sessions and checkpoints in words."""

import time
from collections.abc import Sequence

from ralph.assistant.checkpoints import Checkpoint
from ralph.assistant.sessions import Session
from ralph.cli.output import print_table, say


def age(moment: float) -> str:
    seconds = time.time() - moment
    units = (("d", 86400), ("h", 3600), ("m", 60))
    return next((f"{int(seconds // size)}{unit} ago" for unit, size in units if seconds >= size), "just now")


def print_checkpoints(session: Session, checkpoints: Sequence[Checkpoint]) -> None:
    say(f"Checkpoints of session {session.id}")
    rows = [(c.number, c.name, c.turn, len(c.files), age(c.created), "*git" if c.git_sha else "") for c in checkpoints]
    print_table([("#", "Name", "Turn", "Files", "When", ""), *rows])


def describe_creation(made: Checkpoint) -> str:
    return f"Made checkpoint {made.number}, {made.name}{f', and commit {made.git_sha[:8]}' if made.git_sha else ''}."


def describe_revert(chosen: Checkpoint, safety: Checkpoint, *, files_only: bool) -> str:
    what = "the files" if files_only else "the files and the conversation"
    return f"Restored {what} of {chosen.name}. To undo that, revert to checkpoint {safety.number}, {safety.name}."
