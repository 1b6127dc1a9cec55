"""The files that show a run, kept in its folder. They are made anew from the journal by each command."""

import json
from pathlib import Path

from ralph.journal import events as e
from ralph.journal.audit import AuditSummary, audit_record
from ralph.journal.log import TITLE, log_entry
from ralph.journal.status import Status
from ralph.storage import make_folder, replace_file

LOG, AUDIT_RAW, AUDIT, COMMENTS = "ralph-log.md", "audit-raw.jsonl", "audit-log.md", "comments.md"


class Views:
    def __init__(self, folder: Path) -> None:
        self._folder = make_folder(folder)
        self._audit = AuditSummary()
        self._audit_is_stale = True
        self._comments: str | None = None
        self._pending = {LOG: [TITLE], AUDIT_RAW: []}
        self.status = Status()
        for name in self._pending:
            (folder / name).write_bytes(b"")

    def __call__(self, event: e.Event) -> None:
        self.status.apply(event)
        if entry := log_entry(event):
            self._pending[LOG].append(entry)
        if isinstance(event, e.ToolCalled):
            record = audit_record(event)
            self._audit.add(record)
            self._audit_is_stale = True
            self._pending[AUDIT_RAW].append(json.dumps(record) + "\n")
        elif isinstance(event, e.Reviewed):
            self._comments = event.text
        if sum(map(len, self._pending.values())) > 1000:
            self._append()

    def write(self) -> None:
        self._append()
        self.status.save(self._folder)
        if self._audit_is_stale:
            replace_file(self._folder / AUDIT, self._audit.markdown().encode())
        if self._comments is not None:
            replace_file(self._folder / COMMENTS, self._comments.encode())
        self._audit_is_stale, self._comments = False, None

    def _append(self) -> None:
        for name, pending in self._pending.items():
            if pending:
                with (self._folder / name).open("a", encoding="utf-8") as file:
                    file.writelines(pending)
                pending.clear()
