"""How a run stands, by its events."""

from dataclasses import dataclass

from ralph.journal import events as e
from ralph.journal.steps import CompositionEnded, CompositionStarted, StepBegan
from ralph.outcome import Outcome


@dataclass(frozen=True)
class Verdict:
    state: str = "interrupted"
    """An outcome's label, `running`, `complete` without a clean review, or `changed` since one."""
    reason: str = "The last command was killed. Nothing is lost: run it again."
    next: str = ""


class Verdicts:
    def __init__(self) -> None:
        self.latest = Verdict()
        self._reviewed_clean = False

    def apply(self, event: e.Event) -> None:
        match event:
            case CompositionStarted() | StepBegan():
                self.latest = Verdict()
            case e.Started():
                self.latest, self._reviewed_clean = Verdict(), False
            case e.Ended():
                self.latest, self._reviewed_clean = self._of(event, bool(event.tree)), bool(event.tree)
            case CompositionEnded():
                self.latest = self._of(event, self._reviewed_clean)

    def _of(self, ending: e.Ended | CompositionEnded, reviewed: bool) -> Verdict:
        unreviewed = ending.outcome is Outcome.CLEAN and not reviewed
        return Verdict("complete" if unreviewed else ending.outcome.label, ending.reason, ending.next)
