"""The gate on a terminal."""

import asyncio
import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from rich.console import RenderableType
from rich.padding import Padding
from rich.syntax import Syntax
from rich.text import Text

from ralph.cli.display import Display
from ralph.cli.narration import COLOURS
from ralph.loop.gate import Decision, Question
from ralph.review.findings import Finding, Severity
from ralph.text import clip, count, one_line, printable

HELP = "c continue · i 1 3 5-7 ignore · u 2 un-ignore · d diff · n TEXT note · s stop"
_WORDS = ("continue", "ignore", "unignore", "diff", "note", "stop")


def parse_numbers(text: str, highest: int) -> list[int]:
    """`1 3 5-7`, with commas too. Raises `ValueError` with the reason."""
    numbers: set[int] = set()
    for part in re.sub(r" ?[-–] ?", "-", " ".join(text.replace(",", " ").split())).split():
        if not (match := re.fullmatch(r"([0-9]{1,9})(?:-([0-9]{1,9}))?", part)):
            raise ValueError(f"{one_line(part, 30)} is not a number or a range.")
        first, last = int(match[1]), int(match[2] or match[1])
        if not 1 <= first <= last <= highest:
            raise ValueError(f"{part} is not within 1-{highest}.")
        numbers.update(range(first, last + 1))
    if not numbers:
        raise ValueError("Give the numbers of the findings.")
    return sorted(numbers)


async def ask_line(prompt: str) -> str:
    """Raises `EOFError` at the end of input."""
    import questionary

    return str(await questionary.text(prompt, qmark="").application.run_async(handle_sigint=False))


class TerminalGate:
    def __init__(self, display: Display) -> None:
        self._display = display

    async def decide(self, question: Question) -> Decision:
        if self._display.line.auto_advance:
            return Decision()
        with self._display.paused():
            self._show(question)
            try:
                while not (decision := await self._ask(question)):
                    pass
            except EOFError:
                return Decision("stop")
            return decision

    def _show(self, question: Question) -> None:
        for part in _findings(question):
            self._display.console.print(part, soft_wrap=False)

    async def _ask(self, question: Question) -> Decision | None:
        self._display.print([Text(HELP, "dim")])
        typed = re.fullmatch(r"(?s)\s*([A-Za-z-]*)(.*)", await ask_line(">"))
        assert typed
        word, rest = typed[1].lower().replace("-", ""), typed[2].strip()
        try:
            match next((name for name in _WORDS if word in (name, name[0])), None):
                case "continue" if not rest:
                    return Decision()
                case "stop" if not rest:
                    return Decision("stop")
                case "ignore":
                    return await _ignore(_chosen(rest, question, question.findings, "is ignored already"))
                case "unignore":
                    return Decision(
                        "ask", unignore=tuple(f.id for f in _chosen(rest, question, question.ignored, "is not ignored"))
                    )
                case "note":
                    note = rest or (await ask_line("Note for the developer:")).strip()
                    return Decision("ask", note=note) if note else None
                case "diff" if not rest:
                    patch = printable(await asyncio.to_thread(question.diff))
                    self._display.print([Syntax(patch, "diff", theme="ansi_dark", word_wrap=True)])
                case _:
                    raise ValueError("That is not one of the choices.")
        except ValueError as error:
            self._display.print([Text(f"{error} Nothing has changed.", "red")])
        return None


def _chosen(text: str, question: Question, allowed: Sequence[Finding], otherwise: str) -> list[Finding]:
    listed = question.findings + question.ignored
    numbers = parse_numbers(text, len(listed))
    if wrong := [number for number in numbers if listed[number - 1] not in allowed]:
        raise ValueError(f"{wrong[0]} {otherwise}.")
    return [listed[number - 1] for number in numbers]


async def _ignore(findings: Sequence[Finding]) -> Decision | None:
    if must := sum(finding.severity is Severity.MUST for finding in findings):
        answer = await ask_line(f"That ignores {count(must, 'Must Fix finding')}. Are you sure? (y/N)")
        if answer.strip().lower() not in ("y", "yes"):
            return None
    return Decision("ask", ignore=tuple(finding.id for finding in findings))


def _findings(question: Question) -> Iterator[RenderableType]:
    disputes = {dispute.finding_id: dispute.reason for dispute in question.disputes}
    for severity, group in groupby(enumerate(question.findings, 1), key=lambda pair: pair[1].severity):
        yield Text(f"\n{severity.heading}", f"bold {COLOURS[severity]}")
        for number, finding in group:
            sources = f"  ({', '.join(finding.sources)})" if finding.sources else ""
            yield Text.assemble((f"{number:>3}. ", "bold"), one_line(finding.heading, 400), (one_line(sources), "dim"))
            if finding.body:
                yield Padding(Text(printable(clip(finding.body, 1500)), "dim"), (0, 0, 0, 5), expand=False)
            if finding.id in disputes:
                yield Padding(Text(f"Disputed: {one_line(disputes[finding.id], 1000)}", "yellow"), (0, 0, 0, 5))
    if question.ignored:
        yield Text("\nIgnored", "bold dim")
    for number, finding in enumerate(question.ignored, len(question.findings) + 1):
        yield Text(f"{number:>3}. {one_line(finding.heading, 400)}", "dim")
    yield Text()
