"""`--allowed-tools`, which is written in claude's terms whichever CLI runs."""

import re
from collections.abc import Mapping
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


@dataclass(frozen=True)
class Toolset:
    """Another CLI's tools. Only a shell command can have a pattern there."""

    names: Mapping[str, str]
    """Its names for claude's."""
    reading: str = "Read,Grep,Glob"

    def rules(self, access: str, allowed: str | None) -> list[Rule]:
        by_access = {"write": allowed or "Read,Grep,Glob,Edit,Write,Bash", "read": self.reading, "none": ""}
        return [self._translate(rule) for rule in parse_rules(by_access[access])]

    def _translate(self, rule: Rule) -> Rule:
        if rule.tool not in self.names or (rule.pattern and (rule.tool != "Bash" or "*" in rule.command)):
            raise UsageError(f"Only claude has {one_line(str(rule))}. Take it out of --allowed-tools or ALLOWED_TOOLS.")
        return Rule(self.names[rule.tool], rule.pattern)
