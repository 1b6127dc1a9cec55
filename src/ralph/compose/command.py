"""One command on a composition: from its `CompositionStarted` to its `CompositionEnded`, whatever happens between."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from ralph.compose.definition import Composition
from ralph.compose.result import Composed
from ralph.compose.sequence import Sequence
from ralph.compose.sessions import Session
from ralph.compose.sitting import Sitting
from ralph.compose.standing import why_unclean
from ralph.config.settings import Settings
from ralph.errors import RalphError, Stop
from ralph.journal.steps import CompositionEnded, CompositionStarted, StepReopened
from ralph.loop.run import Run
from ralph.outcome import Outcome
from ralph.secrets import Secrets
from ralph.storage import is_disk_full
from ralph.text import digest, one_line


@dataclass
class Command:
    composition: Composition
    settings: Mapping[str, Settings]
    sitting: Sitting
    session: Session

    async def run(self, request: str | None, *, repeat: bool) -> Composed:
        await self._start(request, repeat=repeat)
        again = self.sitting.template.again or ""
        try:
            said = await self._sequence.run()
            ended = CompositionEnded(Outcome.CLEAN, said, self._afterwards(), self.sitting.clean)
        except (asyncio.CancelledError, KeyboardInterrupt):
            self._end(CompositionEnded(Outcome.INTERRUPTED, "Nothing is lost.", again))
            raise
        except RalphError as error:
            flags = error.flags if isinstance(error, Stop) else ""
            ended = CompositionEnded(error.outcome, str(error), f"{again} {flags}".strip())
        except Exception as error:
            if not is_disk_full(error):
                self._end(CompositionEnded(Outcome.BUG, f"{type(error).__name__}: {one_line(str(error))}", again))
            raise
        return self._end(ended)

    @property
    def _sequence(self) -> Sequence:
        return Sequence(self.composition.steps, self.settings, self.sitting, self._save)

    async def _start(self, request: str | None, *, repeat: bool) -> None:
        steps, session, position = self.composition.steps, self.session, self.sitting.position
        wording = digest(request) if request else position.request
        key = digest(session.composition, wording, session.role, *(step.idea for step in steps if step.idea))
        names, is_new = tuple(step.name for step in steps), wording != position.request
        afresh = is_new or (repeat and all(position.is_over(name, key) for name in names))
        # The same request again must not undo the user's edits to feature-request.md.
        async with self.sitting.open(self.settings[names[0]], request if is_new else None) as run:
            run.record(CompositionStarted(session.composition, run.name, names, key, afresh, wording))
            await self._reopen_the_end(run)
            self._save()

    async def _reopen_the_end(self, run: Run) -> None:
        """Since the last command, the files may have changed, and this one may bring --pr."""
        steps, state = [*self.composition.steps], self.sitting.position.state
        if steps[-1].type == "pull-request" and state((last := steps.pop()).name) != "to do":
            run.record(StepReopened(last.name))
        if steps and steps[-1].type == "ralph" and state(steps[-1].name) == "done" and await why_unclean(run):
            run.record(StepReopened(steps[-1].name))

    def _save(self, **changes: Any) -> None:
        published = self.sitting.position.published
        url = published.url if published else None
        self.session = replace(self.session, steps=self._sequence.states, pull_request=url, **changes)
        # One that has no file cannot be resumed by name, and must not take the place of one that can.
        if self.composition.file:
            self.session.save(self.sitting.folder)

    def _afterwards(self) -> str:
        sitting, name = self.sitting, self.sitting.template.name
        if not sitting.clean:
            return f"sandbox ralph {name}"
        if not sitting.target.sandbox:
            return "git log"
        return f"sandbox clean {name} --keep-branch" if sitting.pushed else f"sandbox merge {name}"

    def _end(self, ended: CompositionEnded) -> Composed:
        sitting, sandbox = self.sitting, self.sitting.target.sandbox
        # Another command may have taken the sandbox, which is then the reason for this ending.
        with suppress(RalphError):
            sitting.record(ended)
        labels = {Outcome.CLEAN: "complete", Outcome.STOPPED: "paused"}
        self._save(state=labels.get(ended.outcome, ended.outcome.label), reason=Secrets().redact(ended.reason))
        return Composed(
            ended.outcome,
            self.session.reason,
            ended.next,
            self.session.name,
            self.composition.name,
            sitting.root,
            sandbox.branch if sandbox else sitting.target.repository.git.branch(),
            self.session.steps,
            ended.clean,
            ended.label,
            sitting.usage,
            sitting.model_calls,
            sitting.pushed,
            self.session.pull_request,
            sitting.last_loop,
        )
