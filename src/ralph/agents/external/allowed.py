"""`--allowed-tools`, which is written in claude's terms whichever CLI runs."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from ralph.errors import UsageError
from ralph.text import one_line

_RULE = re.compile(r"([\w*-]+)(?:\((.*?)\))?(?:[,\s]+|$)")


@dataclass(frozen=True)
class Rule:
    tool: str
    pattern: str | None = None

    def __str__(self) -> str:
        return f"{self.tool}({self.pattern})" if self.pattern else self.tool

    @property
    def command(self) -> str:
        """What a shell command must start with. Empty for any."""
        return (self.pattern or "").removesuffix("*").rstrip(": ")


def parse_rules(text: str) -> list[Rule]:
    text = text.strip().lstrip(", ")
    if rest := _RULE.sub("", text):
        raise UsageError(f"--allowed-tools cannot hold {one_line(rest, 40)}. Write it as Read,Edit,Bash(npm *).")
    return [Rule(tool, pattern or None) for tool, pattern in _RULE.findall(text)]


def translate(rules: Iterable[Rule], names: Mapping[str, str], agent: str) -> list[Rule]:
    """With another CLI's names for the tools. Only a shell command can have a pattern there."""
    for rule in (rules := list(rules)):
        if rule.tool not in names or (rule.pattern and (rule.tool != "Bash" or "*" in rule.command)):
            raise UsageError(f"{agent} has nothing like {one_line(str(rule))}. Take it out of --allowed-tools.")
    return [Rule(names[rule.tool], rule.pattern) for rule in rules]
