"""The loop as a step. Its outcome is the step's."""

from ralph.compose.definition import Step
from ralph.compose.sitting import Sitting
from ralph.config.settings import Settings
from ralph.errors import Stop


async def perform(step: Step, settings: Settings, sitting: Sitting) -> str:
    loop = sitting.loop(settings.with_(note=sitting.note))
    sitting.last_loop = result = await loop.arun()
    if not result.clean:
        raise Stop(result.outcome, result.reason, result.next.removeprefix(loop.again or "").strip())
    sitting.clean = True
    return result.reason
