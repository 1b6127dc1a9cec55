"""Errors, split by who can act on them: the caller, the run, or the model."""

from ralph.outcome import Outcome


class RalphError(Exception):
    """An expected failure. Its message is one line that names the fix, and perhaps a command's output."""

    outcome = Outcome.BUG


class UsageError(RalphError):
    """The command, the settings or an input file is wrong."""

    outcome = Outcome.USAGE


class UnreadableReview(RalphError):
    """The text neither lists findings nor says that nothing must be fixed."""

    outcome = Outcome.AGENT_FAILED


class AgentFailed(RalphError):
    """The agent could not do its pass. Running again resumes that pass."""

    outcome = Outcome.AGENT_FAILED


class UsageLimit(AgentFailed):
    """The account is out of quota until `resets_at` (seconds since the epoch), if the provider said when."""

    def __init__(self, reason: str, resets_at: float | None = None) -> None:
        super().__init__(reason)
        self.resets_at = resets_at


class Stop(RalphError):
    """Ends a run. `flags` are what the same command needs in order to get further."""

    def __init__(self, outcome: Outcome, reason: str, flags: str = "") -> None:
        super().__init__(reason)
        self.outcome = outcome
        self.flags = flags


class PassCut(Exception):
    """A limit on one pass was reached. What the pass changed is kept."""


class ToolError(Exception):
    """A tool call failed. The model reads the message and may try something else."""


class Denied(ToolError):
    """A guardrail refused a tool call or a file access."""


def missing_extra(what: str, extra: str) -> UsageError:
    return UsageError(f"{what} needs an extra. Install Ralph again from its clone, as in: pip install '.[{extra}]'")
