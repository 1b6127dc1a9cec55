"""One request, in a person's words."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ralph.errors import UsageError
from ralph.text import MAX_TEXT_BYTES, digest, one_line
from ralph.work.seam import Progress, Task

MISSING = 'There is no request. Give one with --context "…" or --context-file FILE, or pass --review.'


def check_request(text: str) -> str:
    if len(text.encode(errors="replace")) > MAX_TEXT_BYTES:
        raise UsageError(f"The request is over the limit of {MAX_TEXT_BYTES:,} bytes. Put the details in files.")
    if "\0" in text:
        raise UsageError("The request holds NUL bytes, as UTF-16 does. Save it as UTF-8.")
    if not text.strip():
        raise UsageError("The request is empty. Say what should be done.")
    return text.strip()


def title_of(request: str, limit: int = 72) -> str:
    return one_line(request.strip().partition("\n")[0].lstrip("# "), limit)


@dataclass
class Request:
    text: str
    """Empty for a review of whatever has changed."""
    name: str = "request"
    defaults: Mapping[str, object] = field(default_factory=dict)
    files: Sequence[str] = ()
    _done: bool = False

    async def next(self, progress: Progress) -> Task | None:
        if self._done:
            return None
        head, _ = await asyncio.to_thread(progress.workspace.git.head)
        current = progress.journal.history
        # Without a request, a later commit on the base's own branch is a new thing to review.
        ours = current.task and not current.task.text and current.committed and current.committed.commit == head
        id = digest(self.text) if self.text else current.task.id if ours and current.task else digest(head)
        return Task(id, title_of(self.text) or "Review the changes", self.text, origin=head)

    async def shortfall(self, task_id: str, progress: Progress) -> str | None:
        return None

    async def complete(self, task_id: str, progress: Progress) -> None:
        self._done = True
