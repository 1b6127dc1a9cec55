"""Running the tests after each turn that changes files."""

from ralph.agents.builtin.conversation import Call, Conversation, Result, Said
from ralph.agents.builtin.oversight import Action, Skipped
from ralph.agents.builtin.tools.meta import ENDINGS
from ralph.agents.builtin.tools.shell import failures_of, find_tests
from ralph.agents.builtin.tools.tool import Toolbox
from ralph.agents.seam import Answer
from ralph.journal.events import Notice
from ralph.text import count


class AutoTest:
    """After `test_retries` failures in a row it stops interrupting, but the pass cannot end well while they fail."""

    def __init__(self, box: Toolbox, conversation: Conversation, tested: str | None) -> None:
        self._box, self._conversation = box, conversation
        self._tested = tested
        """The snapshot that needs no test. None for a resumed pass, of which that is not known."""
        self._failures = 0
        self._report = ""

    async def after_turn(self, answer: Answer | None) -> Answer | None:
        """Takes and returns how the pass ends, which is None if it goes on."""
        if answer and answer.status != "finished":
            return answer
        gave_up = self._failures >= self._box.stage.settings.test_retries
        effects = self._calls_with_effects()
        if effects and effects[-1].name == "run_test":
            await self._take_own_run(self._conversation.results[effects[-1].id])
        if not answer and (gave_up or not effects):
            return None
        ran = await self._test_if_changed()
        if not self._report or not (ran or answer):
            return answer
        self._failures += 1
        if answer and self._failures > self._box.stage.settings.test_retries:
            return Answer(
                answer.text, "cut", f"The tests still fail after {count(self._failures - 1, 'attempt')} to fix them."
            )
        self._conversation.add(Said(self._box.stage.prompts.render("briefs/tests_failed", report=self._report)))
        return None

    def _calls_with_effects(self) -> list[Call]:
        calls = self._conversation.reply.calls if self._conversation.reply else ()
        tools = ((call, self._box.find(call.name)) for call in calls if call.name not in ENDINGS)
        return [call for call, tool in tools if tool and not tool.only_reads]

    async def _take_own_run(self, result: Result) -> None:
        """The model has just run the tests itself, and has seen the result."""
        if await find_tests(self._box.stage):
            self._tested = await self._box.stage.workspace.snapshot()
            self._report, self._failures = (result.text, self._failures) if result.failed else ("", 0)

    async def _test_if_changed(self) -> bool:
        stage = self._box.stage
        if await stage.workspace.snapshot() == self._tested or not (checks := await find_tests(stage)):
            return False
        try:
            await self._box.overseer.approve(Action("check", "; ".join(check.command for check in checks)))
        except Skipped:
            return False
        self._report = stage.workspace.secrets.redact_own(await failures_of(stage, checks))
        stage.record(Notice(f"The tests {'fail' if self._report else 'pass'}."))
        # Afterwards, since tests may write files too.
        self._tested = await stage.workspace.snapshot()
        self._failures = self._failures if self._report else 0
        return True
