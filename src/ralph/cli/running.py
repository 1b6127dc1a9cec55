"""Running a loop for someone at a terminal, or at the end of a pipe."""

from dataclasses import replace

from ralph import Interrupted, Loop, Result
from ralph.cli.containers import container_command
from ralph.cli.display import Display
from ralph.cli.gate import TerminalGate
from ralph.cli.narration import ending
from ralph.cli.output import has_terminal, print_json


def run_loop(loop: Loop, *, json: bool = False) -> Result:
    container_command(loop.settings, loop.name, loop.repo)
    interactive = has_terminal() and not json and not loop.settings.headless
    with Display(quiet=json, keys=interactive) as display:
        shown = replace(
            loop, listeners=[display, *loop.listeners], gate=TerminalGate(display) if interactive else loop.gate
        )
        try:
            result = shown.run()
        except Interrupted as interrupted:
            if not interrupted.result:
                raise
            result = interrupted.result
    display.print(ending(result))
    if json:
        print_json(result.to_json())
    return result
