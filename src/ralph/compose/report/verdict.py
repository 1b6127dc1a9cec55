"""How a run stands, by its events."""

from dataclasses import dataclass

from ralph.journal import events as e
from ralph.journal.steps import CompositionEnded, CompositionStarted, StepBegan


@dataclass(frozen=True)
class Verdict:
    state: str = "interrupted"
    """An outcome's label, `running`, `complete` without a clean review, or `changed` since one."""
    reason: str = "The last command was killed. Nothing is lost: run it again."
    next: str = ""


class Verdicts:
    def __init__(self) -> None:
        self.latest = Verdict("new", "The loop has not run.")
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
        reasons = [self._why_clean if ending.label == "clean" else "", ending.reason]
        return Verdict(ending.label, " ".join(dict.fromkeys(reasons)).strip(), ending.next)
