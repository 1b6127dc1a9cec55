"""Keeping `.ralph/status.json` current."""

import json
from contextlib import suppress

from ralph.cli.run.upkeep import status_record
from ralph.errors import UsageError
from ralph.journal import events as e
from ralph.journal.status import Status
from ralph.work import shelf
from ralph.work.listed import ListWork
from ralph.workspace.excludes import exclude, pattern_for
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
                    exclude(self._repository.common, map(pattern_for, self._work.records), "What `ralph run` records")
                shelf.write(self._repository.git.root, self._work.layout.status, text.encode())
