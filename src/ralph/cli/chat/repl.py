"""The chat: a task for each message, and slash commands between them."""

import re
import signal
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from prompt_toolkit import PromptSession
from prompt_toolkit.filters import is_searching
from prompt_toolkit.history import FileHistory
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent

from ralph.assistant.assistant import Assistant
from ralph.assistant.checkpoints import list_checkpoints, lookup_checkpoint
from ralph.cli.chat.screen import Screen
from ralph.cli.chat.tables import describe_creation, describe_revert, print_checkpoints
from ralph.cli.chat.user import Terminal
from ralph.errors import RalphError, UsageError
from ralph.loop.interrupts import Interrupted, run_sync
from ralph.outcome import Outcome
from ralph.secrets import Secrets
from ralph.storage import make_folder
from ralph.text import count, one_line

T = TypeVar("T")
HELP = """\
/cp            Browse the checkpoints, and revert to one
/cp NAME       Make a checkpoint
/dp [on|off]   Show a diff and ask before every change to a file
/continue      Carry on with a task that did not end
/clear         Forget the conversation
/h, /help      Show this
exit, quit     Leave; so does Ctrl-D
Alt-Enter, Ctrl-J or a final \\ starts a new line. Ctrl-C cancels the task."""


@dataclass
class Chat:
    assistant: Assistant
    screen: Screen
    user: Terminal
    context: str
    """Sent with the first task."""
    terminated: bool = False

    def run(self) -> int:
        history = _History(make_folder(self.assistant.place.repository.state) / "chat-history")
        prompt: PromptSession[str] = PromptSession(
            "> ", history=history, key_bindings=_keys(), prompt_continuation="  "
        )
        self.screen.note("/help lists the commands. Tip: `/dp on` shows each change before it is made.")
        self._offer_to_continue()
        while not self.terminated:
            try:
                line = prompt.prompt().strip()
            except KeyboardInterrupt:
                continue
            except EOFError:
                return 0
            if line.lower().removeprefix("/") in ("exit", "quit"):
                return 0
            if line:
                self._handle(line)
        return Outcome.INTERRUPTED

    def _handle(self, line: str) -> None:
        # A task may well start with a path, such as /etc/hosts.
        command = re.fullmatch(r"/(\w*)(?:\s+(.*))?", line, re.DOTALL)
        try:
            self._command(command[1].lower(), command[2] or "") if command else self._task(line)
        except Interrupted:
            self.screen.note("Cancelled.", "yellow")
            self._offer_to_continue()
        except RalphError as error:
            self.screen.note(str(error), "red")

    def _command(self, name: str, argument: str) -> None:
        commands: dict[str, Callable[[str], object]] = {
            "cp": self._checkpoints,
            "dp": self._preview,
            "continue": lambda _: self._task(None),
            "clear": self._clear,
            **dict.fromkeys(("h", "help"), lambda _: self.screen.note(HELP, "")),
        }
        if name not in commands:
            raise UsageError(f"There is no command /{one_line(name)}. /help lists them.")
        commands[name](argument)

    def _task(self, text: str | None) -> None:
        context, self.context = (self.context, "") if text else ("", self.context)
        with self.screen.working():
            result = self._await(self.assistant.arun(text, context))
        self.screen.ending(result, hint=False)
        self._offer_to_continue()

    def _offer_to_continue(self) -> None:
        if self.assistant.session.brief:
            self.screen.note(f"/continue carries on with: {one_line(self.assistant.session.task, 60)}")

    def _await(self, work: Coroutine[Any, Any, T]) -> T:
        """Ctrl-C cancels `work`. SIGTERM and a closed terminal do too, and then end the chat."""

        async def watched() -> T:
            for number in (signal.SIGTERM, signal.SIGHUP):
                if callable(cancel := signal.getsignal(number)):
                    signal.signal(number, partial(self._terminate, cancel))
            return await work

        return run_sync(watched())

    def _terminate(self, cancel: Callable[..., object], *details: object) -> None:
        self.terminated = True
        cancel(*details)

    def _clear(self, _: str) -> None:
        self._await(self.assistant.clear())
        self.screen.note("The conversation is cleared.")

    def _preview(self, word: str) -> None:
        consent = self.assistant.consent
        states = {"on": True, "off": False, "": not consent.preview, "toggle": not consent.preview}
        if word.lower() not in states:
            raise UsageError("Use /dp, /dp on or /dp off.")
        consent.preview = states[word.lower()]
        self.screen.note(f"Diff preview is {'on' if consent.preview else 'off'}.")

    def _checkpoints(self, name: str) -> None:
        session = self.assistant.session
        if name:
            return self.screen.note(describe_creation(self._await(self.assistant.checkpoint(name))))
        if not (checkpoints := list_checkpoints(session)):
            return self.screen.note("There are no checkpoints yet. `/cp NAME` makes one.")
        print_checkpoints(session, checkpoints)
        self._await(self._browse())

    async def _browse(self) -> None:
        if not (typed := (await self.user.read("Number to revert to, or Enter to cancel: ")).strip()):
            return
        if not (chosen := lookup_checkpoint(self.assistant.session, typed)):
            raise UsageError(f"There is no checkpoint {one_line(typed)}.")
        self.screen.note(
            f"Checkpoint {chosen.number}, {chosen.name} (turn {chosen.turn}, {count(len(chosen.files), 'file')})\n"
            f"  f  restore the files only\n"
            f"  h  restore the files, and the conversation to turn {chosen.turn}\n  c  cancel",
            "",
        )
        if (choice := await self.user.choose("Which?", "fhc", "c")) != "c":
            safety = await self.assistant.revert(chosen, files_only=choice == "f")
            self.screen.note(describe_revert(chosen, safety, files_only=choice == "f"))


class _History(FileHistory):
    def store_string(self, string: str) -> None:
        super().store_string(Secrets().redact(string))


def _keys() -> KeyBindings:
    keys = KeyBindings()

    @keys.add("escape", "enter")
    @keys.add("c-j")
    def _(event: KeyPressEvent) -> None:
        event.current_buffer.insert_text("\n")

    @keys.add("enter", filter=~is_searching)
    def _(event: KeyPressEvent) -> None:
        buffer = event.current_buffer
        if buffer.document.text_before_cursor.endswith("\\"):
            buffer.delete_before_cursor()
            buffer.insert_text("\n")
        else:
            buffer.validate_and_handle()

    return keys
