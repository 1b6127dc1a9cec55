"""A report as one HTML page that needs nothing else."""

import base64
import hashlib
import re
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from ralph.compose.report.build import Report
from ralph.compose.report.totals import cache_share
from ralph.text import clip, count, dollars, duration, printable

_FOLDER = Path(__file__).with_name("templates")
_TONES = {
    "good": ("clean", "complete", "fixed", "passed", "withdrawn"),
    "bad": ("open", "failed", "void", "agent failed", "bug", "usage", "guard"),
    "quiet": ("ignored", "skipped", "waited", "waiting", "running", "finished", "reviewed"),
}


def as_html(report: Report) -> str:
    calls = [
        [
            _seconds(call.at),
            call.iteration,
            *map(printable, (call.role, call.tool, call.subject, call.status, call.reason)),
        ]
        for call in report.tool_calls
    ]
    return render("run", report=report, calls=calls)


def render(template: str, **values: object) -> str:
    return _templates().get_template(f"{template}.html.j2").render(values)


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=FileSystemLoader(_FOLDER),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    templates.filters.update(clip=clip, counted=count, dollars=dollars, seconds=_seconds, cache_share=cache_share)
    templates.filters.update(code=_with_code, tone=_tone, when=_when, number="{:,}".format, percent="{:.0%}".format)
    templates.filters.update(cost=lambda cost: "unknown" if cost is None else f"${cost:,.4f}")
    style, script = ((_FOLDER / name).read_text(encoding="utf-8") for name in ("page.css", "page.js"))
    # The page's policy lets only this script run, so a slip in escaping would still be harmless.
    allowed = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    templates.globals.update(style=Markup(style), script=Markup(script), script_hash=allowed)
    return templates


def _seconds(seconds: float) -> str:
    return f"{seconds:.1f}s" if seconds < 10 else duration(seconds)


def _when(moment: float) -> str:
    return datetime.fromtimestamp(moment, UTC).strftime("%Y-%m-%d %H:%M UTC")


def _tone(state: str) -> str:
    return next((tone for tone, states in _TONES.items() if state in states), "warn")


def _with_code(text: str) -> Markup:
    """Of Markdown, only code is shown as such: a model's links and images stay text."""
    safe = re.sub(r"(?ms)^```\w{0,20}\n(.{0,4000}?)\n```$\n?", r"<pre>\1</pre>", str(escape(printable(text))))
    parts = re.split(r"(?s)(<pre>.*?</pre>)", safe)
    return Markup(
        "".join(p if p.startswith("<pre>") else re.sub(r"`([^`\n]{1,300})`", r"<code>\1</code>", p) for p in parts)
    )
