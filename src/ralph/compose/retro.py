"""From a run's reviews to lessons for the project's agent instructions."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ralph.compose.dialogue import Dialogue, task_of
from ralph.compose.writing import outside_a_composition
from ralph.config.project import INSTRUCTIONS
from ralph.config.settings import Settings
from ralph.errors import UsageError
from ralph.journal import events as e
from ralph.journal.journal import read_events
from ralph.journal.steps import DocumentWritten
from ralph.loop.api import Loop
from ralph.loop.interrupts import run_sync
from ralph.loop.run import Run
from ralph.review.findings import Finding, by_severity
from ralph.text import digest, one_line, read_text
from ralph.workspace import documents

FILE = "retro-learnings.md"
HEADING = "## Lessons from reviews"
_FINDINGS, _FAILURES = 60, 10


@dataclass(frozen=True)
class Retro:
    lessons: tuple[str, ...] = ()
    path: Path | None = None

    @property
    def text(self) -> str:
        return "\n".join(f"- {lesson}" for lesson in self.lessons)


def retro(
    name: str | None = None, settings: Settings | None = None, *, repo: Path | str = ".", branch: str | None = None
) -> Retro:
    """No model is called for a run in which nothing was found."""
    return run_sync(_retro(Loop(name, None, settings or Settings(), repo, branch=branch)))


async def _retro(loop: Loop) -> Retro:
    async def unlisted(ended: e.PassEnded) -> str | None:
        return (
            None if _lessons(ended.text) or re.match(r"\W*None\b", ended.text) else "Answer with the list, or `None.`"
        )

    async with outside_a_composition(loop) as (run, sitting):
        if not (message := _evidence(run)):
            return Retro()
        system = run.prompts.render("writers/retro", instructions=run.developer.instructions)
        dialogue = Dialogue("retro", f"retro-{digest(system, message)}", system, message, "none", unlisted)
        if not (found := Retro(_lessons((await dialogue.hold(run, sitting)).text))).lessons:
            return found
        path = documents.show(run.workspace, run.folder, FILE, found.text)
        run.record(DocumentWritten(FILE, str(path)))
    return Retro(found.lessons, path)


def _lessons(answer: str) -> tuple[str, ...]:
    items = re.findall(r"(?m)^(?:[-*•]|\d{1,2}[.)]) +(\S.*(?:\n +\S.*)*)", answer)
    return tuple(dict.fromkeys(one_line(item, 1000) for item in items if item.strip("`. ").lower() != "none"))


def _evidence(run: Run) -> str:
    findings: dict[str, Finding] = {}
    disputes: dict[str, str] = {}
    failures: dict[tuple[str, str], e.CheckResult] = {}
    rounds, reviews = Counter[str](), 0
    for event in read_events(run.folder):
        if isinstance(event, e.Reviewed):
            findings |= {finding.id: finding for finding in event.findings}
            rounds.update({finding.id for finding in event.findings})
            reviews += 1
        elif isinstance(event, e.PassEnded):
            disputes |= {dispute.finding_id: dispute.reason for dispute in event.disputes}
        elif isinstance(event, e.Checked):
            failures |= {(failure.command, failure.output): failure for failure in event.failures}
    if not reviews and not failures:
        raise UsageError(f"{run.name} has had no review. Run `sandbox ralph` on it first.")
    if not findings and not failures:
        return ""
    return run.prompts.render(
        "briefs/retro",
        task=task_of(run),
        findings=[(finding, rounds[finding.id]) for finding in by_severity(findings.values())[:_FINDINGS]],
        reviews=reviews,
        ignored={finding.id for finding in run.history.ignored},
        disputes=disputes,
        failures=list(failures.values())[:_FAILURES],
    )


def instructions_file(project: Path) -> Path:
    """The one that agents are given."""
    return next((project / name for name in INSTRUCTIONS if (project / name).is_file()), project / INSTRUCTIONS[0])


def add_lessons(file: Path, lessons: Sequence[str]) -> list[str]:
    """Appends those that it lacks, keeps every byte that it has, and returns what was added."""
    if not file.resolve().is_relative_to(file.parent.resolve()):
        raise UsageError(f"{file} is a link out of the project. Add the lessons yourself, from {FILE}.")
    text = read_text(file) if file.exists() else ""
    if new := [lesson for lesson in lessons if lesson not in text]:
        gap = "\n" if text and not text.endswith("\n") else ""
        under_heading = re.findall(r"(?m)^#.*", text)[-1:] == [HEADING]
        opening = "" if under_heading else f"\n{HEADING}\n\n" if text else f"{HEADING}\n\n"
        with file.open("a", encoding="utf-8", newline="\r\n" if text and b"\r\n" in file.read_bytes() else "\n") as out:
            out.write(gap + opening + "".join(f"- {lesson}\n" for lesson in new))
    return new
