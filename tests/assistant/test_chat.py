"""The chat, through a real terminal."""

import io
import os
import signal

import pexpect
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.console import Console
from support.processes import wait_for
from support.project import run
from support.tools import ask, edit, put

from ralph.cli.chat.markdown import Prose, Stream
from ralph.testing import Call, Reply

# prompt_toolkit turns bracketed paste on once it is reading.
READING = "\x1b[?2004h"


class Chat(pexpect.spawn):
    def __init__(self, *arguments):
        env = {**os.environ, "PROMPT_TOOLKIT_NO_CPR": "1", "NO_COLOR": "1"}
        super().__init__("ralph", list(arguments), env=env, encoding="utf-8", timeout=90, dimensions=(40, 160))
        self.delaybeforesend = None

    def say(self, keys, then=None):
        """Types at the next prompt, and returns what is shown up to `then`."""
        self.expect_exact(READING)
        self.send(keys + "\r")
        self.expect_exact(then or "\x1b[?2004l")
        return self.before

    def ending(self):
        self.expect(pexpect.EOF)
        self.close()
        return self.exitstatus


def test_tasks_confirmations_and_commands(project, script):
    first = [put("app.py", "VALUE = 1\n"), run("touch no"), run("touch one"), run("touch two")]
    model = script(
        [*first, Call("ask_user", question="Which?"), "It is **bold**.", edit("app.py", "1", "2"), "Kept.", "Fresh."]
    )
    chat = Chat("--anthropic")
    chat.say("first line\\\rsecond\x1b\rthird")
    chat.say("d", then="+VALUE = 1")
    chat.say("c", then="$ touch no")
    chat.say("", then="$ touch one")
    chat.say("y", then="Which?")
    shown = chat.say("That one", then="Done.")
    assert "bold" in shown and "**bold**" not in shown
    assert model.requests[0].text.endswith("first line\nsecond\nthird") and "That one" in model.requests[5].last
    assert sorted(os.listdir(project.root)) == [".git", "README.md", "app.py", "one", "two"]

    chat.say("/dp", then="Diff preview is on")
    chat.say("Change it again", then="+VALUE = 2")
    chat.say("n", then="Done.")
    assert project.read("app.py") == "VALUE = 1\n" and "declined" in model.requests[7].last

    chat.say("/cp", then="before-overwrite-turn-1")
    chat.say("1", then="restore the files only")
    chat.say("f", then="Restored the files of")
    assert project.read("app.py") == "VALUE = 0\n" and not (project.root / "one").exists()

    chat.say("/nope", then="There is no command /nope")
    chat.say("/h", then="/clear")
    chat.say("/clear", then="cleared")
    chat.say("Start over", then="Done.")
    assert len(model.requests) == 9 and len(model.requests[8].messages) == 1
    chat.say("exit")
    assert chat.ending() == 0


@pytest.mark.slow
def test_ctrl_c_cancels_the_task_and_keeps_the_chat_but_sigterm_ends_it(project, script):
    slow = Reply("Late.", delay=60)
    model = script([run("touch began; sleep 60"), slow, "Carried on.", slow])
    chat = Chat()
    chat.say("Take long")
    chat.expect_exact(READING)
    chat.sendintr()
    chat.expect_exact("Cancelled.")
    chat.say("/continue")
    chat.say("y")
    wait_for((project.root / "began").exists)
    chat.sendintr()
    chat.say("/continue")
    wait_for(lambda: len(model.requests) == 2)
    chat.sendintr()
    chat.say("/continue", then="Carried on.")
    chat.say("Another task")
    wait_for(lambda: len(model.requests) == 4)
    chat.kill(signal.SIGTERM)
    assert chat.ending() == 130


@pytest.mark.slow
def test_it_offers_the_last_session_and_remembers_what_was_typed(project, script):
    model = script(["EARLIER", "One.", "Two."])
    ask(project)
    chat = Chat()
    chat.say("y", then="resumed after 1 turn")
    chat.say("A typed line", then="Done.")
    chat.say("quit")
    assert chat.ending() == 0 and len(model.requests[1].messages) == 3
    chat = Chat("--new-session")
    chat.expect_exact(READING)
    chat.expect_exact(">")
    chat.send("\x1b[A")
    chat.expect_exact("quit")
    chat.send("\x1b[A\r")
    chat.expect_exact("Done.")
    chat.expect_exact(READING)
    chat.sendeof()
    assert (
        chat.ending() == 0 and model.requests[2].text.endswith("A typed line") and len(model.requests[2].messages) == 1
    )


BLOCKS = [
    "# Title",
    "Some text\nover lines.",
    "```py\na = 1\n\nb = 2\n```",
    "- one\n\n- two",
    "| a |\n|---|\n| b |",
    "> quote",
]


@given(st.permutations(BLOCKS), st.integers(1, 30))
def test_streamed_markdown_is_only_ever_cut_between_blocks(blocks, step):
    text, stream = "\n\n".join(blocks), Stream()
    pieces = [*(stream.add(text[at : at + step]) for at in range(0, len(text), step)), stream.finish()]
    assert "".join(pieces) == text and len(list(filter(None, pieces))) > 1
    assert all(any(block in piece for piece in pieces) for block in blocks)


def test_markdown_hides_nothing_and_drives_nothing():
    console = Console(file=io.StringIO(), force_terminal=True, color_system=None, width=100)
    console.print(Prose("Use Vec<T> and [this](http://localhost/x) &#x202e;\x1b[2J"))
    assert console.file.getvalue().strip() == "Use Vec<T> and this (http://localhost/x)"
