"""The settings model. It is a plain dataclass so that commands that only report need not import pydantic."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

from ralph.config.options.agents import AgentOptions
from ralph.config.options.builtin import BuiltinOptions
from ralph.config.options.compose import ComposeOptions
from ralph.config.options.external import ExternalOptions
from ralph.config.options.isolation import IsolationOptions
from ralph.config.options.limits import LimitOptions
from ralph.config.options.loop import CheckOptions, LoopOptions, SetupOptions
from ralph.config.options.work import WorkOptions


@dataclass(frozen=True, kw_only=True)
class Settings(
    ComposeOptions,
    BuiltinOptions,
    WorkOptions,
    ExternalOptions,
    IsolationOptions,
    LimitOptions,
    AgentOptions,
    SetupOptions,
    CheckOptions,
    LoopOptions,
):
    """Every option. Those named in the constructor act as flags do; the rest come from the usual sources."""

    if not TYPE_CHECKING:

        def __new__(cls, **given: Any) -> Self:
            settings = super().__new__(cls)
            settings.__dict__["_given"] = given
            return settings

    @property
    def given(self) -> dict[str, Any]:
        return dict(self.__dict__["_given"])

    def with_(self, **changes: Any) -> "Settings":
        """These settings, with further options given."""
        return Settings(**{**self.given, **changes})
