"""What the loop writes beside a list, and reads from there for the developer."""

import json
import re
import time
from pathlib import Path

from ralph.journal.events import PassEnded, Usage
from ralph.text import one_line
from ralph.work import shelf
from ralph.work.answers import without_signals
from ralph.work.items import Item
from ralph.work.layout import Layout

_NOTHING_PENDING = re.compile(
    r"(?i)\W*(?:(?:there (?:is|are) |currently )?(?:no\b[\w -]{0,40}|nothing[\w -]{0,20})"
    r"(?:pending|to do|remaining|at this time|right now|for now)|none|nothing|empty|n/a|steering complete)\W*"
    r"(?:(?:please )?(?:proceed|continue|go on|carry on)[\w ]{0,40}\W*)?"
)


def pending_steering(root: Path, layout: Layout) -> str:
    """The file keeps a heading and a sentence even when nothing is pending."""
    text = shelf.read(root, layout.steering)
    body = re.sub(r"(?m)<!--(?s:.{0,2000}?)-->|^#.*\b(?i:steering)\b.*$|^[ \t]*[-*] \[[xX]\].*$", "", text).strip()
    return "" if not body or (len(body) < 200 and _NOTHING_PENDING.fullmatch(body)) else text


def write_output(root: Path, layout: Layout, ended: PassEnded, task: str, usage: Usage) -> None:
    name = f"{time.strftime('%Y%m%d-%H%M%S', time.localtime(ended.ts))}-{ended.iteration}"
    if layout.specs:
        shelf.write(root, f"{layout.outputs}/ITERATION-{name}.txt", f"{ended.text or ended.reason}\n".encode())
        return
    record = {"v": 1, "iteration": ended.iteration, "task": task, "status": ended.status, "reason": ended.reason}
    text = json.dumps({**record, "result": ended.text, "usage": vars(usage)}, indent=2, ensure_ascii=False)
    shelf.write(root, f"{layout.outputs}/iteration-{name}.json", text.encode() + b"\n")


def with_entry(log: bytes, item: Item, ended: PassEnded | None) -> bytes:
    """The log with an entry for a finished task, unless a heading or the developer's own entry names it."""
    if re.search(rb"(?m)^(?:#|[-*] ).{0,60}\b%s\b(?!-)" % re.escape(item.tag.encode(errors="replace")), log):
        return log
    summary = one_line(without_signals(ended.text), 300) if ended else ""
    entry = f"## {time.strftime('%Y-%m-%d')} {item.title}\n{summary}".strip() + "\n"
    entry = ("" if not log else "\n" if log.endswith(b"\n") else "\n\n") + entry
    return log + entry.replace("\n", "\r\n" if b"\r\n" in log else "\n").encode()
