"""Reading when a usage limit resets. Only the message of a call that failed is ever read here."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from ralph.errors import UsageLimit

_LIMIT = re.compile(
    r"(?i)usage limit|hit your [\w -]{0,20}limit|out of extra usage|(?<!rate )limit reached|regain access on"
    r"|exhausted your"
)
_UNITS = {"d": 86400, "h": 3600, "m": 60, "s": 1}
_CLOCK = re.compile(r"(?i)(?:resets?|again)(?: at)? (\d{1,2})(?::(\d\d))? ?([ap]m)(?: \(([\w/+-]{1,40})\))?")


def usage_limit(message: str, now: datetime | None = None) -> UsageLimit | None:
    if not _LIMIT.search(message):
        return None
    with suppress(ValueError, ZoneInfoNotFoundError):
        return UsageLimit(message, _reset(message, now or datetime.now(UTC)))
    return UsageLimit(message)


def _reset(message: str, now: datetime) -> float | None:
    if stamp := re.search(r"\|(\d{10})\b", message):
        return float(stamp[1])
    if date := re.search(r"on (\d{4}-\d\d-\d\d) at (\d\d:\d\d) UTC", message):
        return datetime.fromisoformat(f"{date[1]}T{date[2]}Z").timestamp()
    if span := re.search(r"(?i)\b(?:again|resets?) (?:in|after) (.{1,80})", message):
        parts = re.findall(r"(\d{1,6}) ?([dhms])", span[1].lower())
        return now.timestamp() + sum(int(number) * _UNITS[unit] for number, unit in parts) if parts else None
    if not (clock := _CLOCK.search(message)):
        return None
    local = now.astimezone(ZoneInfo(clock[4]) if clock[4] else None)
    hour = int(clock[1]) % 12 + (12 if clock[3].lower() == "pm" else 0)
    reset = local.replace(hour=hour, minute=int(clock[2] or 0), second=0, microsecond=0)
    return (reset if reset > local else reset + timedelta(days=1)).timestamp()
