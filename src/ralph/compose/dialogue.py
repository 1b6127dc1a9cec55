"""One role's passes on one topic, up to an answer that will do. Each is found in the journal if it has been done."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from typing import Literal

from ralph.compose.sitting import Sitting
from ralph.errors import AgentFailed, Stop
from ralph.journal.events import PassEnded
from ralph.journal.history import Thread
from ralph.journal.steps import Answered
from ralph.loop.excerpts import excerpts, layout
from ralph.loop.passes import Pass, Words, run_pass
from ralph.loop.run import Run
from ralph.outcome import Outcome
from ralph.text import one_line
from ralph.work.request import Request
from ralph.workspace import diffs

ASSUME = "There will be no answer. Take the most likely reading, write down what you assumed, and finish."
_SECOND_CHANCES = 2


async def _no_objection(ended: PassEnded) -> str | None:
    return None if (ended.document or ended.text).strip() else "Your final answer was empty. Give all of it."


@dataclass(frozen=True)
class Dialogue:
    role: str
    topic: str
    system: str
    message: str
    access: Literal["write", "read", "none"]
    objection: Callable[[PassEnded], Awaitable[str | None]] = _no_objection
    """Why a finished pass will not do, in words for the role."""
    assumes: bool = False
    """With nobody to ask, it is told to assume an answer."""
    collect: Callable[[], str | None] = lambda: None

    async def hold(self, run: Run, sitting: Sitting) -> PassEnded:
        chances = _SECOND_CHANCES
        while True:
            turns = tuple(sitting.position.answers[self.topic])
            work = self._pass(run, turns)
            again = work.id in run.history.passes
            ended = await run_pass(run, work)
            if ended.status == "finished" and not (reply := await self.objection(ended)):
                return ended
            if ended.status != "finished":
                reply = await self._reply(run, sitting, ended, again=again)
            assert reply
            if (ended.status == "finished" or reply == ASSUME) and (chances := chances - 1) < 0:
                raise AgentFailed(f"The {self.role} gave no usable result. {one_line(ended.reason or reply, 500)}")
            run.record(Answered(self.topic, ended.reason if ended.status == "question" else "", reply))

    def _pass(self, run: Run, turns: tuple[Answered, ...]) -> Pass:
        async def words(thread: Thread | None) -> Words:
            if not turns:
                return Words(self.system, self.message)
            whole = f"{self.message}\n\n{run.prompts.render('briefs/answered', turns=turns)}"
            last = run.prompts.render("briefs/answered", turns=[replace(turns[-1], question="")])
            return Words(self.system, whole, last)

        # A seat of its own, so that the loop's developer and reviewer keep their conversations.
        name = f"{self.role} step" if self.role in ("developer", "reviewer") else self.role
        seat = replace(run.developer, name=name, role=self.role)
        id = f"{self.topic}-{len(turns)}"
        return Pass(id, seat, self.topic, words, self.collect, stay_warm=True, access=self.access)

    async def _reply(self, run: Run, sitting: Sitting, ended: PassEnded, *, again: bool) -> str:
        """`again` says that an earlier command was stopped by this pass."""
        if again and (note := sitting.note):
            sitting.note = None
            return note
        said = one_line(ended.reason, 2000) or "It gave no reason."
        if ended.status == "question":
            if sitting.guide and (answer := await sitting.guide.answer(self.role, ended.reason)) is not None:
                run.workspace.forget()
                return answer.strip() or ASSUME
            if sitting.guide:
                raise Stop(Outcome.STOPPED, f"Paused at the {self.role}'s question.")
            if self.assumes:
                return ASSUME
            raise Stop(Outcome.NEEDS_DECISION, f"The {self.role} asks: {said}", '--note "…"')
        if again:
            return "Carry on from where you stopped."
        if ended.status == "blocked":
            raise Stop(Outcome.BLOCKED, f"The {self.role} is blocked: {said}", '--note "…"')
        raise Stop(Outcome.GUARD, f"The {self.role} was cut short. {said}")


def task_of(run: Run) -> str:
    """The request with its documents."""
    assert isinstance(run.work, Request)
    return run.work.text


async def briefing(
    run: Run, *, note: str | None = None, interview: bool | None = None, change: bool = True, feedback: bool = False
) -> str:
    """`interview` is None for a role that does not interview, and otherwise says whether someone is there."""
    history, git, task = run.history, run.workspace.git, task_of(run)
    tree = await run.workspace.current()
    base = (await run.diff_base() or (await asyncio.to_thread(git.head))[0]) if change else tree

    def render() -> str:
        return run.prompts.render(
            "briefs/role",
            task=task,
            outline=layout(git, tree).outline,
            files=excerpts(git, tree, task),
            diff=diffs.diff(git, base, tree),
            failures=history.checked.failures if feedback and history.checked else [],
            findings=history.open_findings if feedback else [],
            sent_back="",
            fail_on=run.settings.fail_on,
            ignored=history.ignored,
            notes=[*history.notes, *filter(None, [note])],
            interview=interview,
        )

    return await asyncio.to_thread(render)
