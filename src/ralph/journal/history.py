"""Where a run stands: its events, folded. Its size follows the current task, not the length of the run."""

from collections import Counter, deque
from dataclasses import dataclass, field, replace
from typing import Literal

from ralph.journal import events as e
from ralph.review.disputes import Dispute
from ralph.review.findings import Finding
from ralph.review.ignored import without_ignored

_RECENT = 200


@dataclass(frozen=True)
class Thread:
    """What a seat's conversation has seen."""

    conversation: str
    tree: str
    context_tokens: int
    task: str
    """The digest of the task's text."""
    ended: float


@dataclass(frozen=True)
class Attempt:
    """One developer pass, as the guards see it."""

    before: str
    after: str
    answer_size: int
    denials: int


@dataclass
class History:
    started: e.Started | None = None
    ended: e.Ended | None = None
    iteration: int = 0
    circuit: e.CircuitChanged | None = None
    ignored: tuple[Finding, ...] = ()
    notes: list[str] = field(default_factory=list)
    """Those that the developer has not been given yet."""
    threads: dict[str, Thread] = field(default_factory=dict)
    latest: float = 0.0
    """The time of the last event."""
    reply_seconds: float = 0.0
    """What the last model call took."""
    committed: e.Committed | None = None
    checked: e.Checked | None = None
    done: e.TaskDone | None = None
    uncommitted_since: e.PassStarted | None = None
    left: str | None = None
    """The files as the last command left them, if that is known and no pass has run since."""
    tally: e.Tallied | None = None
    unsettled: bool = False
    """The developer has had the list in its hands since it was last tallied."""
    unreviewed_since: str | None = None
    unreviewed: deque[str] = field(default_factory=lambda: deque(maxlen=_RECENT))
    """The titles of the tasks done since then."""

    # The current task.
    task: e.TaskStarted | None = None
    origin: str = ""
    alias: str | None = None
    verified: str | None = None
    """The snapshot on which it earned a tick that it may not have got yet."""
    task_done: bool = False
    phase: Literal["new", "developing", "verifying", "failed", "sent back", "reviewed", "done"] = "new"
    development: e.PassEnded | None = None
    sent_back: str = ""
    review: e.Reviewed | None = None
    voided: e.ReviewVoided | None = None
    review_serial: int = 0
    restarts: int = 0
    """How often a finding has survived two fixes, which calls for fresh conversations."""
    disputes: dict[str, Dispute] = field(default_factory=dict)
    task_notes: list[str] = field(default_factory=list)
    rounds_open: Counter[str] = field(default_factory=Counter)
    """In how many reviews in a row each finding has stood."""

    # The current iteration.
    open_passes: dict[str, e.PassStarted] = field(default_factory=dict)
    passes: dict[str, e.PassEnded] = field(default_factory=dict)
    pass_usage: dict[str, e.Usage] = field(default_factory=dict)
    pass_turns: Counter[str] = field(default_factory=Counter)
    pass_denials: Counter[str] = field(default_factory=Counter)

    # The current command.
    began: float = 0.0
    first_tree: str = ""
    tasks_done: int = 0
    task_passes: int = 0
    """The developer's, at the current task."""
    usage: e.Usage = field(default_factory=e.Usage)
    model_calls: int = 0
    notices: deque[str] = field(default_factory=lambda: deque(maxlen=_RECENT))
    blocking_counts: deque[int] = field(default_factory=lambda: deque(maxlen=_RECENT))
    trees: deque[str] = field(default_factory=lambda: deque(maxlen=_RECENT))
    """The states that the developer has left the task's files in."""

    # Since the circuit last closed, or a task was last done.
    attempts: deque[Attempt] = field(default_factory=lambda: deque(maxlen=_RECENT))
    errors: deque[tuple[int, str]] = field(default_factory=lambda: deque(maxlen=_RECENT))

    @property
    def open_findings(self) -> list[Finding]:
        return without_ignored(self.review.findings, self.ignored) if self.review else []

    @property
    def blocking(self) -> list[Finding]:
        return [f for f in self.open_findings if self.started and f.severity.at_least(self.started.fail_on)]

    @property
    def iterations_used(self) -> int:
        return self.iteration - self.started.first_iteration + 1 if self.started else 0

    @property
    def objects(self) -> set[str]:
        """The commits and snapshots that going on from here may need."""
        since, review, committed = self.uncommitted_since, self.review, self.committed
        ids = [self.origin, self.left, self.verified, self.unreviewed_since, self.checked and self.checked.tree]
        ids += [since.head, since.tree] if since else []
        ids += [review.base, review.tree] if review else []
        ids += [committed.commit, committed.tree] if committed else []
        return {id for id in ids if id}

    def apply(self, event: e.Event) -> None:
        if fold := getattr(self, "_" + event.type, None):
            fold(event)
        self.latest = event.ts

    def _started(self, event: e.Started) -> None:
        self.started, self.ended, self.left = event, None, None
        # The files, the checks or the machine may have changed since, and checks cost nothing.
        if self.phase == "done" or (self.phase == "failed" and not event.resumed):
            self.phase = "verifying"
        if not event.resumed:
            self.usage, self.model_calls = e.Usage(), 0
            self.began, self.first_tree, self.tasks_done, self.task_passes = event.ts, event.tree, 0, 0
            for recent in (self.notices, self.blocking_counts, self.trees):
                recent.clear()

    def _ended(self, event: e.Ended) -> None:
        self.ended, self.left = event, event.left

    def _task_started(self, event: e.TaskStarted) -> None:
        if not self.task or self.task.id != event.id or (self.task_done and (event.listed or not event.develops)):
            self.origin, self.development, self.review, self.voided = event.origin, None, None, None
            self.disputes, self.task_notes, self.rounds_open, self.sent_back = {}, list(self.notes), Counter(), ""
            self.blocking_counts.clear()
            self.trees.clear()
            self.alias, self.task_passes = None, 0
        self.task, self.task_done, self.phase = event, False, "new" if event.develops else "verifying"
        if event.owes_review:
            self.unreviewed_since = self.unreviewed_since or self.origin

    def _iteration_started(self, event: e.IterationStarted) -> None:
        self.iteration = event.iteration
        self.open_passes, self.passes, self.pass_usage = {}, {}, {}
        self.pass_turns, self.pass_denials = Counter(), Counter()
        self.phase = "developing" if event.develops else "verifying"

    def _pass_started(self, event: e.PassStarted) -> None:
        first = self.open_passes.get(event.id, event)
        self.open_passes[event.id] = replace(first, conversation=event.conversation)
        if event.role == "developer":
            self.uncommitted_since, self.unsettled = self.uncommitted_since or event, True

    def _user_edited(self, event: e.UserEdited) -> None:
        if since := self.uncommitted_since:
            self.origin = event.began if self.origin == since.tree else self.origin
            self.uncommitted_since, self.left = replace(since, tree=event.began), event.tree

    def _objects_lost(self, event: e.ObjectsLost) -> None:
        self.task = self.development = self.review = self.checked = self.committed = self.uncommitted_since = None
        self.left = self.verified = None
        self.origin, self.phase, self.threads, self.open_passes, self.passes = "", "new", {}, {}, {}
        self.started = self.started and replace(self.started, fingerprint="")
        if self.unreviewed_since in event.ids:
            self.unreviewed_since = None

    def _model_called(self, event: e.ModelCalled) -> None:
        self.usage += event.usage
        self.reply_seconds = event.ts - self.latest if event.calls else self.reply_seconds
        self.model_calls += event.calls
        self.pass_usage[event.pass_id] = self.pass_usage.get(event.pass_id, e.Usage()) + event.usage
        self.pass_turns[event.pass_id] += event.calls

    def _tool_called(self, event: e.ToolCalled) -> None:
        self.pass_denials[event.pass_id] += event.status == "denied"

    def _pass_ended(self, event: e.PassEnded) -> None:
        began = self.open_passes.pop(event.id)
        self.passes[event.id] = event
        task = self.task.digest if self.task else ""
        seen = event.tree if event.role == "developer" else began.tree
        self.threads[event.seat] = Thread(began.conversation, seen, event.context_tokens, task, event.ts)
        if event.role == "developer":
            self.development, self.notes, self.sent_back = event, [], ""
            self.task_passes += 1
            self.phase = "verifying" if event.status in ("finished", "cut") else "new"
            self.disputes.update({dispute.finding_id: dispute for dispute in event.disputes})
            self.attempts.append(Attempt(began.tree, event.tree, len(event.text), self.pass_denials[event.id]))
            self.trees += [event.tree] if self.trees else [began.tree, event.tree]

    def _committed(self, event: e.Committed) -> None:
        self.committed, self.uncommitted_since = event, None

    def _checked(self, event: e.Checked) -> None:
        self.checked = event
        if event.failures:
            self.phase = "failed"
        elif self.phase == "failed":
            self.phase = "verifying"
        if self.errors and self.errors[-1][0] == event.iteration:
            self.errors.pop()
        self.errors.append((event.iteration, "\n".join(f"{r.command}\n{r.output[-2000:]}" for r in event.failures)))

    def _sent_back(self, event: e.SentBack) -> None:
        self.phase, self.sent_back = "sent back", event.reason

    def _reviewed(self, event: e.Reviewed) -> None:
        self.review, self.voided, self.phase = event, None, "reviewed"
        self.review_serial += 1
        self.rounds_open = Counter({finding.id: self.rounds_open[finding.id] + 1 for finding in event.findings})
        self.disputes = {id: dispute for id, dispute in self.disputes.items() if id in self.rounds_open}
        self.blocking_counts.append(len(self.blocking))
        self.restarts += any(self.rounds_open[f.id] > 1 and self.rounds_open[f.id] % 2 for f in self.blocking)

    def _review_voided(self, event: e.ReviewVoided) -> None:
        self.voided = event
        self.review_serial += 1

    def _ignore_changed(self, event: e.IgnoreChanged) -> None:
        self.ignored = event.ignored
        if self.blocking_counts:
            self.blocking_counts[-1] = len(self.blocking)

    def _noted(self, event: e.Noted) -> None:
        self.notes.append(event.text)
        self.task_notes.append(event.text)

    def _tallied(self, event: e.Tallied) -> None:
        self.tally, self.alias, self.unsettled = event, event.current, False

    def _task_verified(self, event: e.TaskVerified) -> None:
        self.verified, self.unsettled = event.tree, False

    def _task_done(self, event: e.TaskDone) -> None:
        self.phase, self.done, self.task_done, self.verified = "done", event, True, None
        self.tasks_done += bool(self.task and self.task.develops)
        if self.task and self.task.reviewed:
            self.unreviewed_since = None
            self.unreviewed.clear()
        elif self.task and self.task.owes_review:
            self.unreviewed.append(event.title)
        self.attempts.clear()
        self.errors.clear()

    def _circuit_changed(self, event: e.CircuitChanged) -> None:
        self.circuit = event
        self.attempts.clear()
        self.errors.clear()

    def _notice(self, event: e.Notice) -> None:
        if event.lasting and event.text not in self.notices:
            self.notices.append(event.text)
