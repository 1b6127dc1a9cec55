"""Taking a composition's steps in order. This only sequences: all state is in the journal."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from ralph.compose.definition import Step
from ralph.compose.sitting import Sitting
from ralph.compose.standing import why_unclean
from ralph.compose.steps import PERFORM
from ralph.config.settings import Settings
from ralph.errors import RalphError, Stop
from ralph.journal.steps import StepBegan, StepEnded, StepReopened
from ralph.outcome import Outcome

_NOT_FAILED = {"to do", "begun", "stopped", "done", "skipped"}


@dataclass(frozen=True)
class Sequence:
    steps: tuple[Step, ...]
    settings: Mapping[str, Settings]
    sitting: Sitting
    on_move: Callable[[], object]

    @property
    def states(self) -> dict[str, str]:
        return {step.name: self.sitting.position.state(step.name) for step in self.steps}

    async def run(self) -> str:
        """Returns what the last step said. Raises what stopped it."""
        said, failure = "Every step is done.", None
        # Whoever comes back to a step that failed may want to skip it, or to go back.
        asks = not {*self.states.values()} <= _NOT_FAILED and not self.sitting.note
        while step := next((step for step in self.steps if not self.sitting.position.is_over(step.name)), None):
            self.on_move()
            if asks and not await self._goes_ahead(step, failure):
                failure = None
                continue
            try:
                said, failure = await self._perform(step), None
            except RalphError as error:
                if not self.sitting.guide or error.outcome is Outcome.STOPPED:
                    raise
                failure = error
            asks = True
        await self._require_clean()
        return said

    async def _goes_ahead(self, step: Step, failure: RalphError | None) -> bool:
        guide, at = self.sitting.guide, self.steps.index(step)
        move = await guide.choose(step.name, self.states) if guide else "next"
        if move == "pause":
            raise failure or Stop(Outcome.STOPPED, f"Paused before {step.name}.")
        if move == "skip":
            self.sitting.record(StepEnded(step.name, Outcome.CLEAN, "Skipped.", skipped=True))
        if move == "previous" and at:
            self.sitting.record(*(StepReopened(other.name) for other in self.steps[at - 1 : at + 1]))
        self.sitting.clean = False
        return move == "next"

    async def _perform(self, step: Step) -> str:
        sitting = self.sitting
        sitting.record(StepBegan(step.name, step.type, self.steps.index(step) + 1, len(self.steps)))
        sitting.clean = False
        self.on_move()
        try:
            said = await PERFORM[step.type](step, self.settings[step.name], sitting)
        except RalphError as error:
            sitting.record(StepEnded(step.name, error.outcome, str(error)))
            raise
        finally:
            sitting.note = None
        sitting.record(StepEnded(step.name, Outcome.CLEAN, said, last=step is self.steps[-1]))
        return said

    async def _require_clean(self) -> None:
        """A later step, or the user, may have changed the files since the loop's verdict."""
        sitting = self.sitting
        if sitting.clean or not (loop := next((step for step in self.steps if step.type == "ralph"), None)):
            return
        async with sitting.open(self.settings[loop.name]) as run:
            if problem := await why_unclean(run):
                raise Stop(Outcome.CAPPED, f"The work {problem}. {sitting.remedy}")
        sitting.clean = True
