"""A tool is an async function. Its signature is its schema and its docstring is what the model reads."""

import inspect
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pydantic import BaseModel, ValidationError, create_model

from ralph.agents.builtin.code.navigator import Navigator
from ralph.agents.builtin.oversight import Action, Overseer
from ralph.agents.seam import Answer, Brief, Stage
from ralph.errors import ToolError

Function = Callable[..., Awaitable[str]]


@dataclass(frozen=True)
class Tool:
    function: Function
    """Takes a `Toolbox`, then the model's arguments."""
    only_reads: bool = False
    repeatable: bool = True
    """Whether it is run again if a crash came before its result was saved."""

    @property
    def name(self) -> str:
        return self.function.__name__

    @cached_property
    def _arguments(self) -> type[BaseModel]:
        _, *parameters = inspect.signature(self.function).parameters.values()
        fields: Any = {p.name: (p.annotation, ... if p.default is p.empty else p.default) for p in parameters}
        return create_model(self.name, **fields)

    @cached_property
    def definition(self) -> dict[str, Any]:
        """Without titles and defaults, since every request pays for it."""
        schema = self._arguments.model_json_schema()
        for part in (schema, *schema["properties"].values()):
            part.pop("title", None)
            part.pop("default", None)
        description = " ".join((self.function.__doc__ or "").split())
        return {"name": self.name, "description": description, "input_schema": schema}

    def validate(self, arguments: dict[str, Any]) -> dict[str, Any]:
        try:
            return vars(self._arguments.model_validate({k: v for k, v in arguments.items() if v is not None}))
        except ValidationError as error:
            problems = "; ".join(f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors())
            raise ToolError(f"Bad arguments for {self.name}. {problems}") from error


def tool(*, only_reads: bool = False, repeatable: bool = True) -> Callable[[Function], Tool]:
    return lambda function: Tool(function, only_reads, repeatable)


@dataclass(frozen=True)
class Toolbox:
    """A role's tools, and what they work on."""

    stage: Stage
    brief: Brief
    tools: Sequence[Tool]
    delegate: Callable[[Brief, str], Awaitable[Answer]]
    overseer: Overseer
    navigator: Navigator
    call_id: str = ""
    on_begin: Callable[[], object] = lambda: None

    async def begin(self, action: Action) -> None:
        """A tool calls this just before it has an effect. It raises if the action is not to be done."""
        await self.overseer.approve(action)
        self.on_begin()

    def find(self, name: str) -> Tool | None:
        return next((tool for tool in self.tools if tool.name == name), None)
