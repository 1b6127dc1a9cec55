"""What the user is asked before the agent does it."""

from dataclasses import dataclass
from typing import Literal, Protocol

from ralph.agents.builtin.oversight import Action, Skipped
from ralph.assistant.keeper import Keeper
from ralph.errors import Denied, Stop
from ralph.outcome import Outcome
from ralph.text import one_line

Choice = Literal["yes", "no", "checkpoint"]


class User(Protocol):
    async def confirm(self, action: Action, *, preview: bool) -> Choice | None:
        """With `preview`, the diff is shown unasked. None if there is nobody to ask."""

    async def answer(self, question: str) -> str | None: ...

    def planned(self, action: Action) -> None:
        """Hears what a dry run would have done."""


class Nobody:
    async def confirm(self, action: Action, *, preview: bool) -> Choice | None:
        return None

    async def answer(self, question: str) -> str | None:
        return None

    def planned(self, action: Action) -> None:
        """The calls are in the journal."""


@dataclass
class Consent:
    """What the user has chosen for as long as this process runs."""

    dry_run: bool = False
    preview: bool = False
    commands: bool = False


@dataclass
class Approval:
    """The overseer of one task."""

    user: User
    consent: Consent
    keeper: Keeper
    checkpointed: bool = False

    async def approve(self, action: Action) -> None:
        if self.consent.dry_run:
            self.user.planned(action)
            raise Skipped("Dry run: shown to the user and not done. Go on with the plan as if it had worked.")
        choice = await self._choice(action)
        if choice is None:
            reason = (
                f"Refused to {action.kind} {one_line(action.subject)}: that needs a confirmation, and nobody is here."
            )
            raise Stop(Outcome.NEEDS_DECISION, reason, "--no-confirm")
        if choice == "no":
            raise Denied("The user declined this. Don't do it another way; ask them, or go on without it.")
        self.consent.commands |= action.kind == "run"
        if choice == "checkpoint" or (action.destructive and self.keeper.workspace.settings.auto_checkpoint):
            name = f"before-{action.kind}-turn-{self.keeper.session.turns}"
            made = await self.keeper.create(name, unless_same=True)
            self.checkpointed = True
            if choice == "checkpoint":
                self.keeper.workspace.tell(f"Checkpoint {made.number}, {made.name}, has the files as they were.")

    async def _choice(self, action: Action) -> Choice | None:
        settings = self.keeper.workspace.settings
        preview = self.consent.preview and action.kind in ("create", "overwrite", "edit")
        guarded = {"overwrite": settings.confirm_overwrites, "delete": True, "run": not self.consent.commands}
        if preview or (guarded.get(action.kind) and not settings.no_confirm):
            return await self.user.confirm(action, preview=preview)
        return "yes"

    async def answer(self, question: str) -> str | None:
        return await self.user.answer(question)
