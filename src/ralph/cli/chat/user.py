"""Asking the user at the terminal, in the middle of a task."""

import asyncio
import sys
import termios
from contextlib import suppress
from dataclasses import dataclass

from ralph.agents.builtin.oversight import Action
from ralph.assistant.approval import Choice
from ralph.cli.chat.markdown import Prose
from ralph.cli.chat.screen import Screen
from ralph.text import one_line, printable

_CHOICES: dict[str, Choice] = {"y": "yes", "n": "no", "c": "checkpoint"}
_WORDS = {"yes": "y", "no": "n", "diff": "d", "checkpoint": "c", "cancel": "c", "files": "f", "history": "h"}
_PLANS = {"check": "run"}


@dataclass(frozen=True)
class Terminal:
    screen: Screen
    present: bool

    async def confirm(self, action: Action, *, preview: bool) -> Choice | None:
        if not self.present:
            return None
        with self.screen.paused():
            if action.kind == "run":
                # All of it: what is cut off is what would need the look.
                self.screen.note(f"$ {action.subject}", "bold")
                return _CHOICES[await self.choose("Run this, and later commands in this session?", "yn", "n")]
            question = f"{action.kind.capitalize()} {one_line(action.subject)}?"
            if action.kind == "delete":
                return _CHOICES[await self.choose(question, "yn", "n")]
            if preview:
                self.screen.diff(action)
            while (choice := await self.choose(f"{question} (d: diff, c: checkpoint first)", "yndc", "n")) == "d":
                self.screen.diff(action)
            return _CHOICES[choice]

    async def answer(self, question: str) -> str | None:
        if not self.present:
            return None
        with self.screen.paused():
            self.screen.print(Prose(question))
            return (await self.read("Answer: ")).strip() or None

    def planned(self, action: Action) -> None:
        self.screen.note(f"Would {_PLANS.get(action.kind, action.kind)}: {action.subject}", "bold")
        if action.old or action.new:
            self.screen.diff(action)

    async def choose(self, question: str, letters: str, default: str) -> str:
        offered = "/".join(letter.upper() if letter == default else letter for letter in letters)
        while True:
            typed = (await self.read(f"{question} [{offered}] ")).strip().lower() or default
            if (choice := _WORDS.get(typed, typed)) in list(letters):
                return choice

    async def read(self, prompt: str) -> str:
        """Ctrl-D is an empty line, and Ctrl-C cancels the task."""
        from prompt_toolkit import PromptSession
        from prompt_toolkit.input.typeahead import clear_typeahead

        session: PromptSession[str] = PromptSession(printable(prompt))
        # What was typed before the question appeared is no answer to it.
        clear_typeahead(session.input)
        with suppress(termios.error):
            termios.tcflush(sys.stdin, termios.TCIFLUSH)
        try:
            return await session.prompt_async(handle_sigint=False, set_exception_handler=False)
        except EOFError:
            return ""
        except KeyboardInterrupt:
            raise asyncio.CancelledError from None
