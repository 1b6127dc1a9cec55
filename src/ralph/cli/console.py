"""What the live displays share."""

from contextlib import suppress

from rich.console import Console, RenderableType


def plain_console(*, stderr: bool = False, soft_wrap: bool = False) -> Console:
    """It finds no markup in text."""
    return Console(stderr=stderr, highlight=False, markup=False, emoji=False, soft_wrap=soft_wrap)


def can_redraw(console: Console) -> bool:
    return console.is_terminal and not console.is_dumb_terminal


def show(console: Console, line: RenderableType, *, soft_wrap: bool | None = None) -> None:
    """A closed terminal or pipe must not get in the way of the work or its clean-up."""
    with suppress(OSError, SystemExit):
        console.print(line, soft_wrap=soft_wrap)
