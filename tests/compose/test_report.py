"""`composer report`."""

import json
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.browser import chromium
from support.project import run, write
from support.roles import cast

import ralph
from ralph.compose.report.build import build_report
from ralph.compose.report.formats import as_text
from ralph.compose.report.page import as_html
from ralph.journal import events as e
from ralph.review.disputes import Dispute
from ralph.testing import CLEAN, Call, review
from ralph.testing.billing import PromptCache

HOSTILE = "<img src=x onerror=\"document.title='hacked'\"></script><script>document.title='hacked'</script> {{ 7*7 }}"
WRONG, NAME, STYLE = "[app.py:1] The value is wrong", "[app.py:1] The name is unclear", "[README.md:1] No full stop"


class IgnoreStyle:
    async def decide(self, question):
        return ralph.Decision(ignore=tuple(f.id for f in question.findings if "full stop" in f.title))


@pytest.fixture
def eventful(project, script):
    """A failed check, and findings that are fixed, disputed, ignored and left open."""
    model = script(
        [
            write("VALUE = \n"),
            [Call("read_file", path="missing.py"), run(f"echo {json.dumps(HOSTILE)}")],
            write("VALUE = 1\n"),
            write(f"VALUE = 2  # {HOSTILE}\n", summary="Correct the value\n\nDISPUTE 2: The request fixes the name."),
        ],
        [
            review([WRONG], [NAME, STYLE]),
            review(nit=[f"[app.py:1] {HOSTILE}"]) + f"\n`{HOSTILE}`\n\n```\n{HOSTILE}\n```\n",
        ],
        cache=PromptCache(minimum=1),
    )
    checks = ralph.Settings(checks=["python app.py"])
    assert ralph.Loop("x", "Raise the value", checks, gate=IgnoreStyle()).run().clean
    return model


def test_the_report_tells_what_happened_and_its_totals_are_the_servers(project, eventful):
    report = project.run("composer", "report", "x", "--json").json

    names = {"input": "input_tokens", "output": "output_tokens", "cache_read": "cache_read_input_tokens"}
    for ours, theirs in {**names, "cache_write": "cache_creation_input_tokens"}.items():
        counted = sum(usage[theirs] for usage in eventful.usage)
        assert report["total"]["usage"][ours] == counted
        for split in ("by_role", "by_model"):
            assert sum(part["usage"][ours] for part in report[split].values()) == counted
    assert report["total"]["usage"]["cache_read"] > 0
    assert {role: part["model_calls"] for role, part in report["by_role"].items()} == {
        role: len(eventful.asked(role)) for role in ("developer", "reviewer")
    }
    assert report["clean"]
    lives = {life["finding"]["title"]: life for life in report["findings"]}
    assert {title: [moment["what"] for moment in life["moments"]] for title, life in lives.items()} == {
        HOSTILE: ["raised"],
        "The value is wrong": ["raised", "fixed"],
        "The name is unclear": ["raised", "disputed", "withdrawn"],
        "No full stop": ["raised", "ignored"],
    }
    assert "-VALUE = 1\n+VALUE = 2" in lives["The value is wrong"]["responses"][0]["patch"]
    assert [span["status"] for span in report["timeline"] if span["kind"] == "check"] == ["failed", "passed", "passed"]

    text = project.run("composer", "report").out
    assert text.startswith("x: clean. ")
    assert "raised in 2, disputed in 3, withdrawn in 3" in text


def test_a_verdict_is_not_shown_as_clean_once_the_files_change(project, script):
    script([write()], [CLEAN])
    project.ralph()
    project.box().write({"app.py": "VALUE = 9\n"})

    report = project.run("composer", "report", "x", "--json").json

    assert (report["clean"], report["verdict"]["state"]) == (False, "changed")


def test_role_that_works_after_a_clean_loop_leaves_a_checkout_only_complete(project, script):
    cast(script)
    assert project.sandbox("ralph", ".", "--context", "Raise the value").status == 0
    assert project.run("composer", "compose", "role", "--role", "tester", "--skip-sandbox").status == 0

    report = project.run("composer", "report", ".", "--json").json

    assert (report["clean"], report["verdict"]["state"]) == (False, "complete")


def test_formats_and_places(project, script, tmp_path):
    assert "no run here" in project.run("composer", "report").err
    script([write()], [CLEAN])
    project.sandbox("ralph", ".", "--context", "Raise the value")

    assert project.run("composer", "report", ".", "--out", tmp_path / "r.JSON").status == 0
    assert json.loads((tmp_path / "r.JSON").read_text())["clean"]
    page = project.run("composer", "report", "--html").out.strip()
    assert project.read(page) == project.run("composer", "report", "--html", "--out", "-").out
    assert project.git("status", "--porcelain") == ""
    for wrong in (["nope"], ["../x"], ["--html", "--text"], ["--out", tmp_path / "no/r.html"], ["--out", tmp_path]):
        ran = project.run("composer", "report", *wrong)
        assert (ran.status, ran.err.count("\n")) == (64, 1)


def started(ts):
    return e.Started("x", "/x", "request", "", False, 1, 5, "dev", ("rev",), (), "should", 1, ts=ts)


def test_time_between_commands_is_not_counted_and_a_killed_run_is_not_clean():
    began = e.PassStarted("1", "developer", "developer", "dev", 1, "c", "h", "t", ts=101)
    unpriced = e.ModelCalled("1", "developer", "local", e.Usage(5, 5, cost=None), ts=104)
    events = [started(1), e.Ended(ralph.Outcome.CLEAN, "", "", ts=2), started(100), began, unpriced]
    events += [started(5000), replace(began, ts=5001), replace(unpriced, ts=5003)]

    report = build_report("x", events)

    assert (report.verdict.state, report.total.seconds, report.total.usage.cost) == ("interrupted", 8, None)
    assert [(span.start, span.seconds, span.status) for span in report.timeline] == [(2, 6, "unfinished")]
    assert "unknown" in as_html(report)


def test_a_finding_that_goes_without_a_change_is_not_called_fixed():
    twice = (ralph.Finding(ralph.Severity.MUST, "Leak", location=f"a.py:{line}") for line in (1, 9))
    first = e.Reviewed(1, "tree", "base", (), tuple(twice), "")

    report = build_report("x", [first, replace(first, findings=first.findings[:1])])

    assert [life.state for life in report.findings] == ["open", "withdrawn"]


def elements(page):
    found, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append((tag, [name for name, _ in attributes]))
    parser.feed(page)
    return [element for element in found if element not in (("code", []), ("pre", []))]


def saying(text):
    finding = ralph.Finding(ralph.Severity.MUST, text, text, text, (text,))
    return build_report(
        text,
        [
            replace(started(1), developer=text, reviewers=(text,)),
            e.TaskStarted("t", text, text, "", ""),
            e.PassStarted("1", text, text, text, 1, "", "", ""),
            e.ModelCalled("1", text, text, e.Usage()),
            e.ToolCalled("1", text, text, {"path": text}, "error", text),
            e.Checked(1, "", "", (e.CheckResult(text, "failed", text),)),
            e.Reviewed(1, "", "", (), (finding,), text),
            e.PassEnded("1", text, text, 1, "blocked", text, "", text, disputes=(Dispute(finding.id, text, text),)),
            e.Notice(text, lasting=True),
            e.Ended(ralph.Outcome.BLOCKED, text, text),
        ],
    )


@settings(max_examples=40)
@given(
    st.lists(
        st.sampled_from([HOSTILE, "<!--", "`", "\n```\n", '"', "'", "</pre>", "\x1b[2J", "\ud800", "a"]), min_size=1
    )
)
def test_text_from_a_run_never_becomes_markup(pieces):
    report = saying("".join(pieces))

    assert elements(as_html(report).encode().decode()) == elements(as_html(saying("plain")))
    assert "\x1b" not in as_text(report)


@pytest.mark.slow
def test_the_page_in_a_browser(project, eventful, tmp_path):
    page = tmp_path / "report.html"
    project.run("composer", "report", "--out", page)
    backgrounds = set()
    with chromium() as browser:
        for scheme, width in (("light", 1120), ("dark", 1120), ("light", 390)):
            browser.open(page, scheme=scheme, width=width)
            browser.screenshot(tmp_path / f"{scheme}-{width}.png")
            backgrounds.add(browser.evaluate("getComputedStyle(document.body).backgroundColor"))
            assert browser.evaluate("document.documentElement.scrollWidth <= innerWidth")
        assert len(backgrounds) == 2
        assert browser.evaluate("document.title") == "x: clean · Ralph"
        assert browser.texts("h1, h2")[0] == "Clean Raise the value"
        assert browser.texts("article h3")[0] == HOSTILE
        assert browser.evaluate("[document.images.length, performance.getEntriesByType('resource').length]") == [0, 0]
        browser.type("#calls input", "MISSING error")
        assert browser.texts("#calls td:nth-child(5)") == ["missing.py"]
        assert browser.complaints() == []

        calls = (e.ToolCalled("1", "developer", "read_file", {"path": f"file-{n}.py"}) for n in range(10_000))
        page.write_text(as_html(build_report("long", calls)))
        browser.open(page)
        browser.click("#calls button")
        assert len(browser.texts("#calls tbody tr")) == 200
        browser.type("#calls input", "file-9999")
        assert browser.texts("#calls output") == ["1 of 10,000"]


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("chromium"), reason="It needs chromium; .ci/setup/00-system.sh installs it.")
def test_the_readmes_pictures_can_be_made_and_name_no_path_or_host(tmp_path):
    subprocess.run([sys.executable, Path(__file__).parents[2] / "docs/pictures.py", tmp_path], check=True)

    terminal = (tmp_path / "terminal.svg").read_text()
    assert "Clean." in terminal
    assert (tempfile.gettempdir() in terminal, re.findall(r"https?://[^/]+", terminal)) == (
        False,
        ["http://www.w3.org"],
    )
    assert (tmp_path / "report-light.png").read_bytes() != (tmp_path / "report-dark.png").read_bytes()
