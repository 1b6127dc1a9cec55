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
        self._why_clean = ""

    def apply(self, event: e.Event) -> None:
        match event:
            case CompositionStarted() | StepBegan():
                self.latest = Verdict()
            case e.Started():
                self.latest, self._why_clean = Verdict(), ""
            case e.Ended():
                self._why_clean = event.reason if event.tree else ""
                self.latest = self._of(event)
            case CompositionEnded():
                self.latest = self._of(event)

    def _of(self, ending: e.Ended | CompositionEnded) -> Verdict:
        if ending.outcome is not Outcome.CLEAN:
            return Verdict(ending.outcome.label, ending.reason, ending.next)
        reason = " ".join(dict.fromkeys([self._why_clean, ending.reason])).strip()
        return Verdict("clean" if self._why_clean else "complete", reason, ending.next)
