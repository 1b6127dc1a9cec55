"""The synchronous entry point, and what a signal does to it."""

import asyncio
import signal
import threading
from collections.abc import Coroutine
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from ralph.loop.result import Result

T = TypeVar("T")
_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class Interrupted(KeyboardInterrupt):
    """Ctrl-C, SIGTERM or a closed terminal ended a run. `result` says where it stood, if it had begun."""

    result: "Result | None" = None


def run_sync(work: Coroutine[Any, Any, T]) -> T:
    """The first signal cancels `work` and lets it clean up. A second Ctrl-C does not wait for that."""
    handled: list[signal.Signals] = []

    async def main() -> T:
        task, loop = asyncio.current_task(), asyncio.get_running_loop()
        assert task

        def interrupt(*_: object) -> None:
            for number in handled:
                signal.signal(number, signal.SIG_DFL if number == signal.SIGINT else signal.SIG_IGN)
            loop.call_soon_threadsafe(task.cancel)

        for number in _SIGNALS if threading.current_thread() is threading.main_thread() else ():
            # `nohup` ignores SIGHUP on purpose.
            if number != signal.SIGHUP or signal.getsignal(number) is not signal.SIG_IGN:
                signal.signal(number, interrupt)
                handled.append(number)
        return await work

    original = {number: signal.getsignal(number) for number in _SIGNALS}
    try:
        return asyncio.run(main())
    except asyncio.CancelledError:
        raise Interrupted from None
    finally:
        for number in handled:
            signal.signal(number, original[number])
