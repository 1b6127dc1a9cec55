"""Steering a composition from a terminal."""

from collections.abc import Mapping

from rich.text import Text

from ralph.cli.display import Display
from ralph.cli.gate import ask_line
from ralph.cli.narration import COLOURS, verdict
from ralph.compose.guide import Move, Preview
from ralph.journal.events import Event, Reviewed
from ralph.journal.steps import StepBegan, StepEnded
from ralph.text import clip, one_line, printable

HELP = "n next · s skip · p previous · q pause · ? status"
_MOVES: dict[str, Move] = {"n": "next", "s": "skip", "p": "previous", "q": "pause"}
_PREVIEW_CHARACTERS = 6000


class TerminalGuide:
    """Also a listener, so that it can say why a step stopped before it asks what to do."""

    def __init__(self, display: Display) -> None:
        self._display = display
        self._findings: list[Text] = []
        self._failure: list[Text] = []

    def __call__(self, event: Event) -> None:
        match event:
            case StepBegan():
                self._findings = []
            case Reviewed():
                self._findings = [
                    Text.assemble((f"  {f.severity.heading}: ", COLOURS[f.severity]), one_line(f.heading))
                    for f in event.findings
                ]
            case StepEnded():
                self._failure = [verdict(event.outcome, event.reason), *self._findings] if event.outcome else []

    async def choose(self, step: str, states: Mapping[str, str]) -> Move:
        again = "" if states[step] == "to do" else " again"
        self._display.print([*self._failure, Text.assemble("\nUp next: ", (one_line(step), "bold"), again)])
        self._failure = []
        while True:
            self._display.print([Text(HELP, "dim")])
            word = (await self._ask(">", at_end="q")).lower() or "n"
            move = _MOVES.get(word) or next((move for move in _MOVES.values() if move == word), None)
            if move == "previous" and step == next(iter(states)):
                self._display.print([Text("This is the first step.", "red")])
            elif move:
                return move
            elif word in ("?", "status"):
                self._display.print(_status(name, state, name == step) for name, state in states.items())
            else:
                self._display.print([Text("That is not one of the choices.", "red")])

    async def answer(self, role: str, question: str) -> str | None:
        with self._display.paused():
            hint = "Answer on as many lines as you like, and end with an empty one. No answer leaves it open; q pauses."
            self._display.print([Text(f"\nThe {role} asks:", "bold"), Text(printable(question)), Text(hint, "dim")])
            lines: list[str] = []
            while line := await self._ask(">", at_end="" if lines else "q"):
                if line == "q" and not lines:
                    return None
                lines.append(line)
            return "\n".join(lines)

    async def confirm(self, preview: Preview) -> bool:
        with self._display.paused():
            body = printable(clip(preview.body, _PREVIEW_CHARACTERS))
            self._display.print(
                [Text(f"\n{preview.title}", "bold"), Text(body, "dim"), Text(printable(f"All of it: {preview.file}"))]
            )
            if preview.problem:
                self._display.print([Text(f"This work is NOT clean: it {preview.problem}.", "bold red")])
            anyway = " anyway" if preview.problem else ""
            asked = one_line(f"Push {preview.branch} to {preview.remote} for a draft pull request{anyway}? (y/N)")
            return (await self._ask(asked, at_end="n")).lower() in ("y", "yes")

    async def _ask(self, prompt: str, *, at_end: str) -> str:
        try:
            return (await ask_line(prompt)).strip()
        except EOFError:
            return at_end


def _status(name: str, state: str, current: bool) -> Text:
    return Text(f"{'→' if current else ' '} {one_line(name):<16} {state}", "bold" if current else "")
