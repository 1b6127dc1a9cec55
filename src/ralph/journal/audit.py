"""The audit files: a JSON line per tool call, and a summary for people."""

import re
from collections import Counter, deque
from datetime import UTC, datetime
from typing import Any

from ralph.journal.events import ToolCalled
from ralph.text import count, inert

_LISTED = 500
_RISKY = re.compile(
    r"\b(?:curl|wget|ssh|scp|rsync|nc|gh|git\s+(?:push|pull|fetch|clone|remote)"
    r"|(?:pip3?|npm|pnpm|yarn|cargo|gem|uv|go)\s+(?:install|add|get|publish))\b"
)
_CATEGORIES = {
    "network": re.compile(r"web|fetch"),
    "commands": re.compile(r"run|bash|shell|exec|command"),
    "edits": re.compile(r"write|edit|create|delete|patch|replace|change"),
    "reads": re.compile(r"read|list|search|grep|glob|view|find|load"),
}


def subject(arguments: dict[str, Any]) -> str:
    """The argument that says most about a call."""
    names = ("command", "path", "file_path", "filePath", "pattern", "query", "url", "name", "task")
    return str(next((arguments[name] for name in names if name in arguments), next(iter(arguments.values()), "")))


def category(tool: str) -> str:
    return next((name for name, pattern in _CATEGORIES.items() if pattern.search(tool.lower())), "other")


def audit_record(call: ToolCalled) -> dict[str, Any]:
    kind = category(call.tool)
    risky = kind == "network" or (kind == "commands" and _RISKY.search(subject(call.input)))
    return {
        "ts": datetime.fromtimestamp(call.ts, UTC).isoformat(timespec="milliseconds"),
        "role": call.role,
        "tool": call.tool,
        "input": call.input,
        "decision": "deny" if call.status == "denied" else "allow",
        "severity": "flagged" if call.status == "denied" else "risky" if risky else "info",
        "reason": call.reason or ("uses the network or a git remote" if risky else ""),
    }


class AuditSummary:
    """Totals of all calls, and the latest of each severity."""

    def __init__(self) -> None:
        self._categories: Counter[str] = Counter()
        self._severities: Counter[str] = Counter()
        self._lines: dict[str, deque[str]] = {name: deque(maxlen=_LISTED) for name in ("flagged", "risky", "info")}

    def add(self, record: dict[str, Any]) -> None:
        self._categories[category(record["tool"])] += 1
        self._severities[record["severity"]] += 1
        reason = f" — {inert(record['reason'], 200)}" if record["reason"] else ""
        call = f"{inert(record['role'])} {inert(record['tool'])}: {inert(subject(record['input']), 200)}"
        self._lines[record["severity"]].append(f"- {record['ts'][11:19]} {call}{reason}")

    def markdown(self) -> str:
        totals = [f"- {name}: {number}" for name, number in self._categories.most_common()]
        parts = ["# Audit log", f"{count(self._categories.total(), 'tool call')}. Times are UTC.", "\n".join(totals)]
        for severity, title in (("flagged", "Flagged"), ("risky", "Risky"), ("info", "Other calls")):
            parts += [f"## {title}", "\n".join(self._lines[severity]) or "None."]
            if self._severities[severity] > _LISTED:
                parts.append(f"These are the last {_LISTED} of {self._severities[severity]}; audit-raw.jsonl has all.")
        return "\n\n".join(filter(None, parts)) + "\n"
