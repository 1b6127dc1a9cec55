"""Tool calls as the journal keeps them."""

from typing import Any

from ralph.secrets import Secrets
from ralph.text import clip

_LONGEST = 2000


def shortened(arguments: dict[str, Any], secrets: Secrets) -> dict[str, Any]:
    """Keys are redacted first, since half of one would not be recognised."""
    return {
        name: value if len(str(value)) <= _LONGEST else clip(secrets.redact(str(value)), _LONGEST)
        for name, value in arguments.items()
    }
