"""Keeping `.ralph/status.json` current."""

import json
import re
from contextlib import suppress

from ralph.cli.run.upkeep import status_record
from ralph.errors import UsageError
from ralph.journal import events as e
from ralph.journal.status import Status
from ralph.storage import make_folder, replace_file
from ralph.work import shelf
from ralph.work.listed import ListWork
from ralph.workspace.repository import Repository


class StatusFile:
    def __init__(self, repository: Repository, work: ListWork) -> None:
        self._repository, self._work = repository, work
        self._status = Status()

    def __call__(self, event: e.Event) -> None:
        self._status.apply(event)
        if isinstance(event, e.Started | e.PassStarted | e.Waiting | e.Ended):
            text = json.dumps(status_record(self._status, self._repository), indent=4, ensure_ascii=False) + "\n"
            # It is only a view, which must not stop the run.
            with suppress(OSError, UsageError):
                if isinstance(event, e.Started):
                    self._hide_from_git()
                shelf.write(self._repository.git.root, self._work.layout.status, text.encode())

    def _hide_from_git(self) -> None:
        """In the repository's own exclude file, since `.gitignore` is the user's."""
        path = make_folder(self._repository.common / "info") / "exclude"
        lines = path.read_bytes().splitlines() if path.exists() else []
        wanted = [b"/" + re.sub(rb"([\\*?\[ ])", rb"\\\1", record.encode()) for record in self._work.records]
        if missing := [line for line in wanted if line not in lines]:
            replace_file(path, b"\n".join([*lines, b"# What `ralph run` records", *missing, b""]))
