"""The gate and the live line, through a real pty."""

import pexpect
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.processes import JOB
from support.project import run, write

from ralph.cli.gate import parse_numbers
from ralph.testing import CLEAN, Reply, review

FINDINGS = review(["[app.py:1] It is [bold]wrong\x1b]0;owned\x07"], ["[app.py:2] It is slow"], ["Naming", "Spacing"])


@pytest.fixture
def terminal(project):
    children = []

    def spawn(*arguments):
        children.append(
            pexpect.spawn(JOB[0], [*JOB[1:], *arguments], encoding="utf-8", timeout=90, dimensions=(40, 120))
        )
        return children[-1]

    yield spawn
    for child in children:
        child.close(force=True)


def answer(child, line, prompt="s stop"):
    child.expect(prompt)
    if prompt == "s stop":
        # The prompt has taken the terminal once it asks for bracketed paste.
        child.expect_exact("\x1b[?2004h")
    child.send(line + "\r")


def finish(child):
    child.expect(pexpect.EOF)
    child.close()
    return child.exitstatus


def test_every_choice_at_the_gate(project, script, terminal):
    model = script([write(), write("VALUE = 2\n")], [FINDINGS, review(should=["[app.py:9] it is SLOW"])])
    child = terminal()
    child.expect_exact("[app.py:1] It is [bold]wrong]0;owned")
    for typed, said in [
        ("what", "not one of"),
        ("i 9", "not within 1-4"),
        ("i 2 x", "not a number"),
        ("u 1", "not ign"),
    ]:
        answer(child, typed)
        child.expect(said)
    assert project.box().read("ignored-comments.txt") == ""

    answer(child, "d")
    child.expect(r"\+VALUE = 1")
    answer(child, "i 1")
    answer(child, "", "Are you sure")
    answer(child, "i 2, 3-4")
    child.expect("Ignored")
    answer(child, "u 4")
    answer(child, "n Keep it small")
    answer(child, "c")

    assert finish(child) == 0
    assert project.box().read("ignored-comments.txt") == "### [app.py:2] It is slow\n### Naming\n"
    told = model.asked("developer")[1].last
    assert "Keep it small" in told and "It is [bold]wrong" in told


def test_ignoring_a_must_fix_asks_first(project, script, terminal):
    model = script([write()], [review(["Wrong"])])
    child = terminal()
    answer(child, "i 1")
    answer(child, "y", "Are you sure")
    assert (finish(child), len(model.requests)) == (0, 2)


@pytest.mark.parametrize(("keys", "status"), [("s\r", 4), ("\x04", 4), ("\x03", 130)])
def test_leaving_the_gate(project, script, terminal, keys, status):
    script([write(), write("VALUE = 2\n")], [FINDINGS, CLEAN])
    child = terminal()
    child.expect_exact("\x1b[?2004h")
    child.send(keys)
    child.expect("Next: .*sandbox ralph x")
    assert finish(child) == status
    assert project.sandbox("ralph", "x").status == 0


def test_live_line_and_auto_advance(project, script, terminal):
    hold = run(f"until test -e '{project.box().root}/go'; do sleep 0.05; done")
    script([hold, write(), write("VALUE = 2\n")], [Reply(FINDINGS, delay=0.4), CLEAN])
    child = terminal()
    child.expect(r"dev 1/5\S*  \[██░░░░░░░░\]  elapsed \d+s  \$0\.\d+.*auto off.*run_command until")
    child.send("a")
    child.expect("auto on")
    project.box().write({"go": ""})
    child.expect("rev 1/5")
    child.expect("Clean")
    assert finish(child) == 0


def test_piped_output_is_plain_lines(project, script):
    script([write(summary="Set [red]it\x1b[2J now")], [FINDINGS])
    out = project.ralph("-n", 1).out
    assert out.startswith("x: builtin (claude-sonnet-5-6, paid by ANTHROPIC_API_KEY)\n")
    assert "Set [red]it now" in out and not {"\x1b", "\x07", "\r"} & set(out)


@given(st.lists(st.tuples(st.integers(1, 30), st.integers(0, 5)), min_size=1), st.sampled_from([" ", ",", ", "]))
def test_numbers_and_ranges(spans, separator):
    text = separator.join(f"{first}-{first + more}" if more else str(first) for first, more in spans)
    assert parse_numbers(text, 35) == sorted({n for first, more in spans for n in range(first, first + more + 1)})


@pytest.mark.parametrize("text", ["", "0", "3-1", "1-999999999", "1-" + "9" * 5000, "-1", "1-", "²", "1.5"])
def test_bad_numbers(text):
    with pytest.raises(ValueError, match=r"not|Give"):
        parse_numbers(text, 5)
