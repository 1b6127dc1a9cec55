"""A report as JSON, and as text."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ralph.compose.report.build import Report
from ralph.compose.report.totals import Totals
from ralph.loop.result import plain
from ralph.text import columns, count, dollars, duration, one_line, printable

VERSION = 1
_COLUMNS = ("CALLS", "INPUT", "CACHE WRITE", "CACHE READ", "OUTPUT", "CACHED", "TOOLS", "TIME", "COST")


def as_json(report: Report) -> dict[str, Any]:
    value = {"version": VERSION, "clean": report.verdict.state == "clean", **vars(report)}
    return dict(json.loads(json.dumps(value, default=_plain)))


def _plain(value: object) -> object:
    if isinstance(value, Totals):
        return {**vars(value), "cache_share": value.cache_share}
    return plain(value)


def as_text(report: Report) -> str:
    return printable("\n\n".join(filter(None, map("\n".join, _sections(report))))) + "\n"


def _sections(report: Report) -> Iterator[Sequence[str]]:
    verdict, total = report.verdict, report.total
    yield [
        f"{report.name}: {verdict.state}. {one_line(verdict.reason, 2000)}",
        *([f"Task: {one_line(report.title)}"] if report.title else []),
        f"{count(report.iterations, 'iteration')}, {count(total.passes, 'pass')}, {duration(total.seconds)}, "
        f"{count(total.usage.tokens, 'token')}, {dollars(total.usage.cost)}",
        *(f"Note: {one_line(notice, 1000)}" for notice in report.notices),
    ]
    yield _table(
        ("FINDING", "SEVERITY", "LIFE"),
        [
            (
                one_line(life.finding.heading, 80),
                life.finding.severity.heading,
                ", ".join(f"{moment.what} in {moment.iteration}" for moment in life.moments),
            )
            for life in report.findings
        ],
    )
    commands = dict.fromkeys(check.name for check in report.checks)
    runs = {name: [f"{c.status} in {c.iteration}" for c in report.checks if c.name == name] for name in commands}
    yield _table(("CHECK", "LATEST RESULTS"), [(one_line(name, 60), ", ".join(r[-5:])) for name, r in runs.items()])
    yield _spending("STEP", report.by_step)
    yield _spending("ROLE", {**report.by_role, "total": total})
    yield _spending("MODEL", report.by_model, _COLUMNS[:6] + _COLUMNS[-1:])
    yield _table(("TOOL", "CALLS"), [(one_line(tool, 60), f"{calls:,}") for tool, calls in total.tools.most_common()])
    yield [f"Next: {verdict.next}"] if verdict.next else []


def _spending(title: str, parts: Mapping[str, Totals], shown: Sequence[str] = _COLUMNS) -> list[str]:
    rows = []
    for name, part in parts.items():
        used = part.usage
        numbers = [f"{n:,}" for n in (part.model_calls, used.input, used.cache_write, used.cache_read, used.output)]
        rest = (f"{part.cache_share:.0%}", f"{part.tools.total():,}", duration(part.seconds), dollars(used.cost))
        cells = dict(zip(_COLUMNS, (*numbers, *rest), strict=True))
        rows.append((one_line(name, 60), *(cells[column] for column in shown)))
    return _table((title, *shown), rows)


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> list[str]:
    return columns([header, *rows]) if rows else []
