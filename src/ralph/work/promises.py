"""Promise tags in an agent's final answer."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

_TAG = re.compile(r"(?m)^ {0,3}<promise>([^<\n]{1,200}?)(?::((?s:(?!</?promise>).){0,4000}))?</promise>[ \t\r]*$")
_FENCE = re.compile(r" {0,3}(`{3,}(?!.*`)|~{3,})")


@dataclass(frozen=True)
class Promise:
    name: str
    """COMPLETE, BLOCKED, DECIDE, or a task's id."""
    detail: str = ""


def promises(answer: str) -> list[Promise]:
    """Only a tag that stands alone counts: not one in a sentence, a quotation or a code block."""
    return [Promise(name.strip(), detail.strip()) for name, detail in _TAG.findall("\n".join(_unfenced(answer)))]


def _unfenced(text: str) -> Iterator[str]:
    opener = ""
    for line in text.split("\n"):
        fence = _FENCE.match(line)
        if not opener and not fence:
            yield line
        elif fence and not opener:
            opener = fence[1]
        elif fence and fence[1].startswith(opener):
            opener = ""
