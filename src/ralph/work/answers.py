"""What a developer's final answer says about the work. It is a claim, never the verdict."""

import re
from dataclasses import dataclass

from ralph.text import clip, one_line
from ralph.work.promises import promises
from ralph.work.tasklist import task_id

_START, _END = "---RALPH_STATUS---", "---END_RALPH_STATUS---"
_FIELD = re.compile(r"(?m)^[ *-]{0,8}([A-Z_]{1,40})\**:\** *(.*)$")


@dataclass(frozen=True)
class Claims:
    done: frozenset[str]
    """The ids in `<promise>ID:DONE</promise>`."""
    exits: bool
    """It says in so many words that all the work is done."""
    complete: bool
    """It says so, or reports the status COMPLETE without denying it."""
    blocked: str | None
    tasks_completed: int | None
    only_tested: bool
    asks: bool


def claims(answer: str) -> Claims:
    tags, status = promises(answer), _status(answer)
    word = {key: value.strip("*`. \r").upper() for key, value in status.items()}
    signal = word.get("EXIT_SIGNAL")
    exits = signal == "TRUE" or (signal != "FALSE" and any(tag.name == "COMPLETE" for tag in tags))
    completed = word.get("TASKS_COMPLETED_THIS_LOOP", "")
    return Claims(
        frozenset(task_id(tag.name) for tag in tags if tag.detail.upper() == "DONE"),
        exits,
        exits or (word.get("STATUS") == "COMPLETE" and signal != "FALSE"),
        status.get("RECOMMENDATION", "It gave no reason.") if word.get("STATUS") == "BLOCKED" else None,
        int(completed) if completed.isdecimal() and len(completed) < 9 else None,
        word.get("WORK_TYPE") == "TESTING",
        _asks(without_signals(answer)),
    )


def _status(answer: str) -> dict[str, str]:
    """The last block, if it ends the answer: an earlier one is a quotation of the prompt. It may be in a fence."""
    _, found, rest = answer.rpartition(_START)
    block, ended, after = rest.partition(_END)
    return dict(_FIELD.findall(block)) if found and ended and not without_signals(after).strip("`~ \r\n") else {}


def without_signals(answer: str) -> str:
    before, found, rest = answer.rpartition(_START)
    if found and _END in rest:
        answer = re.sub(r"```\w{0,10}\Z", "", before.rstrip()) + rest.partition(_END)[2].lstrip().removeprefix("```")
    return re.sub(r"(?m)^ *<promise>.*$", "", answer).strip()


def commit_message(answer: str, otherwise: str) -> str:
    """A role is asked to begin its answer with a subject line. `otherwise` is the subject if it did not."""
    first, _, body = without_signals(answer).partition("\n")
    subject = re.sub(r"(?i)^[#* ]*(?:commit(?: message)?|subject)?(?:(?<=[a-z]):)?[* ]+|\*+$", "", first).strip()
    if len(subject.split()) < 2 or len(subject) > 100 or subject.upper().startswith("DISPUTE"):
        subject, body = otherwise, f"{first}\n{body}" if len(first.split()) > 1 else body
    return f"{one_line(subject, 100)}\n\n{clip(body.strip(), 4000)}".strip()


def _asks(text: str) -> bool:
    """Whether it ends on a question, perhaps with a list of options after it."""
    lines = [line for line in text.split("\n") if line.strip() and not re.match(r"\s*(?:[-*]|\w[.)]) ", line)]
    return bool(lines) and lines[-1].rstrip("*_ \r)").endswith(("?", "？"))
