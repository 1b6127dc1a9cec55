"""The values of `--isolation`."""

from collections.abc import Callable

from ralph.config.settings import Settings
from ralph.errors import UsageError
from ralph.workspace.confinement import Confined, why_unavailable
from ralph.workspace.container import ENGINES, Container
from ralph.workspace.isolation import Isolation, Unconfined


def _none(settings: Settings) -> Isolation:
    if settings.network == "none":
        raise UsageError("--network none cannot be kept with --isolation none. Drop one of them.")
    return Unconfined()


ISOLATIONS: dict[str, Callable[[Settings], Isolation]] = {
    "os": Confined,
    **dict.fromkeys(ENGINES, Container),
    "none": _none,
}


def choose_isolation(settings: Settings) -> Isolation:
    """For what agents, checks and hooks run."""
    if settings.isolation not in ISOLATIONS:
        raise UsageError(f"The isolation {settings.isolation} is not supported yet. Use {', '.join(ISOLATIONS)}.")
    return ISOLATIONS[settings.isolation](settings)


def host_isolation(chosen: Isolation) -> Isolation:
    """For Ralph's own git commands on the work tree, which a nested repository or a filter could turn to other ends."""
    if not isinstance(chosen, Container):
        return chosen
    return Unconfined() if why_unavailable() else Confined(chosen.settings)
