"""Running a composition for someone at a terminal, or at the end of a pipe."""

from collections.abc import Iterator
from dataclasses import replace

from rich.text import Text

from ralph.cli.annotations import annotate
from ralph.cli.composer.guide import TerminalGuide
from ralph.cli.display import Display
from ralph.cli.narration import next_command, particulars, spent, verdict
from ralph.cli.output import has_terminal, print_json
from ralph.compose.api import Composer
from ralph.compose.result import Composed
from ralph.errors import Stop
from ralph.journal.events import Event
from ralph.journal.journal import Listener
from ralph.journal.steps import CompositionEnded


def run_composer(composer: Composer, *, json: bool, annotations: bool | None = None) -> int:
    endings: list[CompositionEnded] = []

    def hear(event: Event) -> None:
        if isinstance(event, CompositionEnded):
            endings.append(event)

    with Display(quiet=json) as display:
        guide = TerminalGuide(display)
        listeners: list[Listener] = [display, guide, hear, *composer.listeners]
        try:
            result = replace(composer, listeners=listeners, guide=guide if has_terminal() and not json else None).run()
        except KeyboardInterrupt:
            if not endings:
                raise
            raise Stop(endings[0].outcome, f"Interrupted. {endings[0].reason} Next: {endings[0].next}") from None
    display.print(_ending(result))
    annotate(result.loop.findings if result.loop else (), annotations, json=json)
    if json:
        print_json(result.to_json())
    return result.exit_code


def _ending(result: Composed) -> Iterator[Text]:
    yield verdict(result.outcome, result.reason, result.label)
    yield from particulars(result.loop) if result.loop else ()
    yield Text(spent(result.model_calls, result.usage))
    yield next_command(result.next)
