"""Plans, task lists and settings, as people save them."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ralph import ProjectFiles, Settings, UsageError
from ralph.config.sources import resolve
from ralph.work.answers import claims
from ralph.work.checklist import Checklist
from ralph.work.tasklist import TaskList

PLAN, LIST = Checklist("plan.md", Settings().optional_sections), TaskList("tasks.json")


def read(text, format=PLAN):
    return [(item.title, item.done) for item in format.parse(text.encode())]


@pytest.mark.parametrize(
    "text",
    [
        "- [x] a\n- [ ] b\n",
        "\ufeff- [x] a\r\n- [ ] b",
        "Title\r=====\r* [X] a\r\r+ [ ] b\r",
        "Some words\n2. [x] a\n3) [ ] b  \n",
        "- Phase\n\t- [✓] a\n\t- [\u00a0]\u00a0b\n",
        "    -[x] a\n    -[]b\n",
        "> - [ x] a\n> - [  ] b\n",
        "<details>\n[x] a\n• [ ] b\n</details>\n",
        "### [x] a\nWords.\n### [ ] b\n",
        "- [x] a\n  ```\n  - [ ] no\n  ```\n~~~md\n- [ ] no\n~~~\n<!--\n- [ ] no\n-->\n- [ ] b\n",
        "- [x] a\n- [2026-01-29] note\n- [x](link)\n- [1] source\n- [ ]\n- [ ] b\n",
        "- [x] a\n## 🌟 OPTIONAL (later):\n- [ ] no\n### Part\n- [ ] no\n## Future-proof it\n- [ ] b\n",
    ],
)
def test_forms_of_a_checklist_read_and_tick_alike(text):
    assert read(text) == [("a", True), ("b", False)]
    ticked = PLAN.mark(text.encode(), PLAN.parse(text.encode())[1], True).decode()
    assert read(ticked) == [("a", True), ("b", True)]


@pytest.mark.parametrize(
    ("format", "data", "message"),
    [
        (PLAN, b"# Plan\n- one\n", "plan.md has no tasks"),
        (PLAN, b"- [x] a\n```\n- [ ] b\n", "plan.md, line 2: this code block is never closed"),
        (PLAN, b"- [x] a\n```sh\n- [ ] b\n```py\nc\n```\n", "line 2: this code block is never closed"),
        (PLAN, b"- [x] a\n\n<!-- c\n- [ ] b", "line 3: this comment is never closed"),
        (PLAN, b"- [x] a\n- [~] b\n", r"line 2: \[~\] is neither open nor done"),
        (PLAN, b"- [x] a\n- [ ] caf\xe9\n", r"not UTF-8 \(line 2\)"),
        (PLAN, "- [ ] a\n".encode("utf-16-le"), "UTF-16"),
        (PLAN, b"- [ ] a\n" * 20_001, "over the limit"),
        (LIST, b'[\n{"id": 1,, }]', "tasks.json, line 2, is not valid JSON"),
        (LIST, b"[]", "has no tasks"),
        (LIST, b"[" * 100_000, "nested too deeply"),
        (LIST, b'[\r\n{"id": 1, "title": "a", "passes": "false"}]', 'line 2: this task needs "passes"'),
        (LIST, b'[{"id": 1, "title": "a", "passes": true},\n\n{"id": "TASK-1"}]', "line 3: this task has the id"),
        (LIST, b'{"userStories": [\n"a"]}', 'line 2: this task needs an "id"'),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_broken_list_is_refused_with_its_place(format, data, message):
    with pytest.raises(UsageError, match=message):
        format.parse(data)


TITLES = st.text(st.characters(categories=("L", "N")) | st.sampled_from('"{},'), min_size=1, max_size=8)
ENTRIES = st.lists(st.tuples(TITLES, st.booleans()), min_size=1, max_size=6)
BOM, ENDS = st.sampled_from(["", "\ufeff"]), st.sampled_from(["\n", "\r\n", "\r"])


def marks_only_that_item(format, write, entries, at):
    data, at = write(entries).encode(), at % len(entries)
    assert read(write(entries), format)[at][1] == entries[at][1]
    flipped = [(title, done != (index == at)) for index, (title, done) in enumerate(entries)]
    assert format.mark(data, format.parse(data)[at], not entries[at][1]) == write(flipped).encode()


@given(ENTRIES, st.integers(0, 5), BOM, ENDS, st.sampled_from(["- ", "* ", "1. ", "  + "]))
def test_mark_keeps_every_other_byte_of_a_checklist(entries, at, bom, end, bullet):
    def write(entries):
        return bom + end.join(f"{bullet}[{'x' if done else ' '}] {title} [ ]" for title, done in entries)

    marks_only_that_item(PLAN, write, entries, at)


@given(ENTRIES, st.integers(0, 5), BOM, ENDS, st.sampled_from([None, 2, "\t"]), st.booleans())
def test_mark_keeps_every_other_byte_of_a_task_list(entries, at, bom, end, indent, wrapped):
    def write(entries):
        listed = [
            {"steps": [{"passes": False}], "title": title, "id": id, "passes": done}
            for id, (title, done) in enumerate(entries)
        ]
        top = {"passes": False, "userStories": listed} if wrapped else listed
        return bom + json.dumps(top, indent=indent, ensure_ascii=wrapped).replace("\n", end)

    marks_only_that_item(LIST, write, entries, at)


PIECES = st.sampled_from([*"-[] x\n\n\n\r`>#\t\x0c\u2028\ufeff", "- [ ] a", "- [x] b", "```", "[X]", "<!--", "-->"])


@given(st.lists(PIECES, min_size=4).map("".join))
def test_any_text_is_read_or_refused_and_what_is_read_can_be_ticked(text):
    try:
        items = PLAN.parse(text.encode())
    except UsageError:
        return
    for at, item in enumerate(items):
        assert PLAN.parse(PLAN.mark(text.encode(), item, True))[at].done


def test_stories_go_by_priority():
    stories = [{"id": f"US-{n}", "title": "t", "priority": rank, "passes": False} for n, rank in ((1, 2), (2, 1))]
    assert [title for title, _ in read(json.dumps({"userStories": stories}), LIST)] == ["US-2: t", "US-1: t"]


@pytest.mark.parametrize(
    ("answer", "exits"),
    [
        ("**Done**\n---RALPH_STATUS---\r\n**EXIT_SIGNAL**: True\r\n---END_RALPH_STATUS---\r\n", True),
        ("---RALPH_STATUS---\nEXIT_SIGNAL: false | true\n---END_RALPH_STATUS---", False),
        ("---RALPH_STATUS---\nEXIT_SIGNAL: true\n", False),
        ("I will set EXIT_SIGNAL: true and say <promise>COMPLETE</promise> later.", False),
    ],
)
def test_exit_signal(answer, exits):
    assert claims(answer).exits is exits


def settings(text, file=".ralphrc", **given):
    return resolve(Settings(**given), ProjectFiles({file: text}))


@pytest.mark.parametrize("line", ["{}=50", 'export {}="50"  # half', "  {} = '50'", "{}=50 # half", "{0}=1\n{0}=50"])
def test_forms_of_an_assignment(line):
    assert settings(line.format("MAX_CALLS_PER_HOUR")).settings.calls == 50


def test_variable_beats_the_file_and_a_flag_beats_both(monkeypatch):
    monkeypatch.setenv("RALPH_MAX_TURNS", "2")
    text = "RALPH_MAX_TURNS=1\nRALPH_BUDGET_USD=2.00\nRALPH_MODEL=\n"
    resolved = settings(text, ".ralph/config").settings
    assert (resolved.max_turns, resolved.pass_budget, resolved.model) == (2, 2.0, None)
    assert settings(text, ".ralph/config", max_turns=3).settings.max_turns == 3


@pytest.mark.parametrize("value", ["=many", "=-1", "=$(id)", "='`id`'", "=1; id", '="1', "=“1”", ": 1"])
def test_bad_value_is_refused_with_its_line(value):
    with pytest.raises(UsageError, match=r"\.ralphrc, line 2"):
        settings(f"# Limits\nMAX_CALLS_PER_HOUR{value}")


def test_project_cannot_choose_a_program_an_address_or_a_folder():
    keys = ["CLAUDE_CODE_CMD", "RALPH_SHELL_INIT_FILE", "RALPH_WEBHOOK", "RALPH_DIR", "SANDBOX_DOCKER_IMAGE"]
    resolved = settings("\n".join([*(f"{key}=mine" for key in keys), "source x", "BEADS_FILTER=$x"]))
    assert (resolved.values, len(resolved.warnings)) == ({}, 6)
    assert "line 6, BEADS_FILTER" in resolved.warnings[0]


def test_task_in_terminal_colours_is_still_a_task():
    plan, data = Checklist("plan.md"), b"\x1b[32m- [ ] Rename\x1b[0m\n- [ ] Second\n"
    first, _ = plan.parse(data)
    assert first.title == "Rename"
    assert plan.mark(data, first, True) == data.replace(b"[ ] Rename", b"[x] Rename")


@pytest.mark.parametrize("code", [b"\x1b[32m", b"\x1b[01;31m\x1b[K"])
@pytest.mark.parametrize("place", range(len(b"  - [ ] ") + 1))
def test_colour_anywhere_around_a_box_hides_no_task(code, place):
    line = b"  - [ ] Rename\n"
    plan, data = Checklist("plan.md"), b"- [x] First\n" + line[:place] + code + line[place:]
    _, second = plan.parse(data)
    assert (second.title, second.done) == ("Rename", False)
    assert [item.done for item in plan.parse(plan.mark(data, second, True))] == [True, True]
