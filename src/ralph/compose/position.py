"""Where a composition stands: the journal's step events, folded."""

from collections import Counter, defaultdict
from pathlib import Path

from ralph.journal import steps as s
from ralph.journal.events import Event, PassStarted
from ralph.journal.journal import read_events
from ralph.outcome import Outcome
from ralph.text import digest


class Position:
    """A listener. Steps are known by name, so a composition's file can be mended between two commands."""

    def __init__(self, folder: Path) -> None:
        self.key = self.request = ""
        self.answers: defaultdict[str, list[s.Answered]] = defaultdict(list)
        self.beginnings: dict[str, PassStarted] = {}
        """The first pass on each topic."""
        self.published: s.Published | None = None
        self._states: defaultdict[str, dict[str, str]] = defaultdict(dict)
        self._takes: Counter[tuple[str, str]] = Counter()
        for event in read_events(folder):
            self(event)

    def __call__(self, event: Event) -> None:
        states = self._states[self.key]
        match event:
            case s.CompositionStarted():
                self.published = self.published if event.request == self.request else None
                self.key, self.request = event.key, event.request
                for name in list(self._states[event.key]) if event.afresh else ():
                    self._reopen(name)
            case s.StepBegan():
                states[event.name] = "begun"
            case s.StepEnded(outcome=Outcome.CLEAN):
                states[event.name] = "skipped" if event.skipped else "done"
            case s.StepEnded():
                states[event.name] = event.outcome.label
            case s.StepReopened():
                self._reopen(event.name)
            case s.Answered():
                self.answers[event.topic].append(event)
            case PassStarted():
                self.beginnings.setdefault(event.id.rpartition("-")[0], event)
            case s.Published():
                self.published = event

    def _reopen(self, name: str) -> None:
        self._states[self.key].pop(name, None)
        self._takes[self.key, name] += 1

    def state(self, name: str, key: str | None = None) -> str:
        """`to do`, `begun`, `done`, `skipped`, or the label of the outcome that stopped it."""
        return self._states[key or self.key].get(name, "to do")

    def is_over(self, name: str, key: str | None = None) -> bool:
        return self.state(name, key) in ("done", "skipped")

    def topic(self, name: str) -> str:
        """Stays the same until the step is reopened, so that a resumed step finds its passes."""
        return f"{name}-{digest(self.key, self._takes[self.key, name])}"
