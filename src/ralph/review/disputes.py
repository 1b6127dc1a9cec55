"""A developer's objections to findings."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ralph.review.findings import Finding

_DISPUTE = re.compile(r"(?im)^[-* ]{0,4}dispute #?(\d{1,6})\**[:.—–-][* ]{0,4}(\S.*)$")


@dataclass(frozen=True)
class Dispute:
    finding_id: str
    heading: str
    reason: str


def read_disputes(answer: str, findings: Sequence[Finding]) -> tuple[Dispute, ...]:
    """Lines such as `DISPUTE 2: reason`, numbered as `findings` were in the developer's brief."""
    numbered = dict(enumerate(findings, 1))
    named = ((numbered.get(int(number)), reason) for number, reason in _DISPUTE.findall(answer))
    return tuple(Dispute(finding.id, finding.heading, reason.strip()) for finding, reason in named if finding)
