"""The file tools and their guardrails."""

import asyncio
import os
import random
import string
from types import SimpleNamespace

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from support.tools import edit, put, read, use

from ralph import Settings
from ralph.agents.builtin.oversight import Unattended
from ralph.agents.builtin.tools.files import edit_file
from ralph.secrets import Secrets
from ralph.testing import Call


def key(prefix="sk-", size=48, letters=string.ascii_letters + string.digits):
    return prefix + "".join(random.Random(1).choices(letters, k=size))


def test_no_path_leaves_the_workspace(project, script, tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir()
    (outside / "note.txt").write_text("PRIVATE")
    (project.root / "folder").symlink_to(outside)
    (project.root / "link.txt").symlink_to(outside / "note.txt")
    (project.root / "dangling.txt").symlink_to(outside / "new.txt")
    paths = [
        "../outside/note.txt",
        str(outside / "note.txt"),
        "folder/note.txt",
        "a/../../outside/note.txt",
        "~/note.txt",
    ]
    calls = [Call("delete_file", path=path) for path in paths]
    for path in (*paths, "link.txt", "dangling.txt"):
        calls += [read(path), put(path, "x"), edit(path, "PRIVATE", "x"), Call("hover", path=path, line=1, column=1)]
        calls += [Call(name, path=path) for name in ("list_dir", "explain_code")]
        calls += [Call("search_codebase", pattern="P", path=path), Call("find_symbol", query="P", path=path)]
    *refused, searched, loaded = use(
        project, script, *calls, Call("search_codebase", pattern="PRIV"), Call("load_files", pattern="**/*.txt")
    )
    assert all(told.failed and "outside the workspace" in told.text for told in refused)
    assert "PRIVATE" not in searched.text + loaded.text
    assert {path.name: path.read_text() for path in outside.iterdir()} == {"note.txt": "PRIVATE"}


def test_gits_own_files_are_not_written(project, script):
    calls = [put(".git/hooks/pre-commit", "x"), edit(".git/HEAD", "main", "x"), Call("delete_file", path=".git/HEAD")]
    assert all(told.failed for told in use(project, script, *calls, Call("delete_file", path=".git")))
    assert project.git("branch", "--show-current") == "main"


def test_delete_removes_a_link_and_not_its_target_or_a_folder(project, script):
    project.write({"src/a.py": ""})
    (project.root / "link.py").symlink_to("app.py")
    told = use(
        project, script, *(Call("delete_file", path=path) for path in ("link.py", "README.md", "src", "gone", "."))
    )
    assert [each.failed for each in told] == [False, False, True, True, True]
    assert sorted(os.listdir(project.root)) == [".git", "app.py", "src"]


def test_a_secret_is_not_written_but_placeholders_and_words_are(project, script):
    os.environ["SERVICE_TOKEN"] = own = key("", 24)
    pem = f"-----BEGIN RSA PRIVATE KEY-----\n{key('', 64)}\n{key('', 64)[::-1]}\n"
    secrets = [key(), key("AKIA", 16, string.ascii_uppercase), pem, own]
    harmless = ["task-list", "risk-assessment-for-the-quarterly-planning-meeting", "sk-" + "x" * 48, "sk-your-key-here"]
    harmless += ["AKIAIOSFODNN7EXAMPLE", "-----BEGIN PRIVATE KEY-----\n...\n"]
    project.write({"old.py": f"KEY = '{key()}'\nN = 1\n"})
    calls = [put(f"{number}.txt", text) for number, text in enumerate([*secrets, *harmless])]
    told = use(project, script, *calls, edit("app.py", "0", key()), edit("old.py", "N = 1", "N = 2"))
    assert [each.failed for each in told] == [True] * 4 + [False] * 6 + [True, False]
    assert not (project.root / "0.txt").exists() and project.read("app.py") == "VALUE = 0\n"


CASES = {
    "crlf": (b"a\r\nb\r\nc\r\n", "a\nb", "a\nx\ny", b"a\r\nx\r\ny\r\nc\r\n"),
    "mixed": (b"a\nb\r\nc\n", "a\nb\nc", "a\nb\nd", b"a\nb\r\nd\n"),
    "bom": (b"\xef\xbb\xbfa\n", "a", "b", b"\xef\xbb\xbfb\n"),
    "no final newline": (b"a\nb", "b", "c", b"a\nc"),
    "latin-1": (b"caf\xe9\nb\n", "b", "c", b"caf\xe9\nc\n"),
    "backslashes": (b"a\n", "a", r"\1\g<0>", b"\\1\\g<0>\n"),
    "blank lines": (b"a\r\n\r\nb\n\nc\n", "a\n\nb\n\nc", "a\n\nb\n\nd", b"a\r\n\r\nb\n\nd\n"),
    "tail of a line": (b"a\r\nb\r\n", "\nb", "\nc", b"a\r\nc\r\n"),
}


def test_an_edit_keeps_every_other_byte_and_the_mode(project, script):
    project.write({name: case[0] for name, case in CASES.items()})
    (project.root / "crlf").chmod(0o750)
    use(project, script, *(edit(name, old, new) for name, (_, old, new, _) in CASES.items()))
    assert {name: (project.root / name).read_bytes() for name in CASES} == {
        name: case[3] for name, case in CASES.items()
    }
    assert (project.root / "crlf").stat().st_mode & 0o777 == 0o750


LINES = st.lists(st.tuples(st.sampled_from(["", "x", "  y", "é"]), st.sampled_from(["\n", "\r\n"])), max_size=6)


@given(st.binary(max_size=30), LINES, st.binary(max_size=30))
def test_changing_one_word_changes_only_its_bytes_whatever_context_is_quoted(tmp_path, before, lines, after):
    assume(b"<" not in before + after)
    quoted = "".join(text + "\n" for text, _ in lines)
    stored = "".join(text + end for text, end in lines).encode()
    (tmp_path / "f").write_bytes(before + b"<\n" + stored + b"OLD>" + after)
    stage = SimpleNamespace(root=tmp_path, settings=Settings(), workspace=SimpleNamespace(secrets=Secrets()))
    box = SimpleNamespace(stage=stage, begin=Unattended().approve)
    asyncio.run(edit_file.function(box, "f", f"<\n{quoted}OLD>", f"<\n{quoted}NEW>"))
    assert (tmp_path / "f").read_bytes() == before + b"<\n" + stored + b"NEW>" + after


def test_a_rewrite_keeps_the_bom_and_line_ends_that_the_model_cannot_see(project, script):
    project.write({"a.txt": b"\xef\xbb\xbfone\r\ntwo\r\n"})
    shown, _ = use(project, script, read("a.txt"), put("a.txt", "one\nthree\n"))
    assert (shown.text, (project.root / "a.txt").read_bytes()) == ("one\ntwo", b"\xef\xbb\xbfone\r\nthree\r\n")


def test_no_match_and_several_matches_help_the_model(project, script):
    project.write({"a.py": "def total(items):\n    x = 1\n    x = 1\n", "b.txt": "aaa\n"})
    calls = [
        edit("a.py", "def totl(items):", "y"),
        edit("a.py", "x = 1", "y"),
        edit("a.py", "", "y"),
        edit("b.txt", "aa", "b"),
    ]
    missing, several, empty, overlapping, every = use(
        project, script, *calls, edit("a.py", "x = 1", "y", replace_all=True)
    )
    assert "line 1:\ndef total(items):" in missing.text and "2 times in a.py (lines 2, 3)" in several.text
    assert (missing.failed, several.failed, empty.failed, overlapping.failed) == (True, True, True, True)
    assert every.text == "Edited 2 places."


def test_reads_are_bounded_and_say_how_to_get_the_rest(project, script):
    project.write(
        {"long.txt": "".join(f"line {n}\n" for n in range(1, 20_001)), "wide.txt": "x" * 100_000, "b.bin": b"\0\1"}
    )
    project.write({".gitignore": "huge\n", "huge": b""})
    os.truncate(project.root / "huge", 60_000_000)
    os.mkfifo(project.root / "pipe")
    calls = [
        read("long.txt"),
        read("long.txt", offset=19_999, limit=1),
        read("wide.txt"),
        read("long.txt", offset=30_000),
    ]
    first, page, wide, past, *refused = use(
        project, script, *calls, *map(read, ("b.bin", "huge", "pipe", "gone", ".", "a\0"))
    )
    assert len(first.text) < 61_000 and first.text.endswith("of 20000. Use offset for others.]")
    assert page.text.startswith("line 19999\n[") and "95,000 more characters" in wide.text
    assert past.text == "long.txt has 20,000 lines."
    assert all(told.failed for told in refused)


def test_writes_run_in_order_and_reads_see_them(project, script):
    told = use(
        project, script, put("n", "1"), read("n"), edit("n", "1", "2"), edit("n", "2", "3"), read("n"), read("n")
    )
    assert [each.text for each in told] == ["Written.", "1", "Edited.", "Edited.", "3", "3"]


def test_listing_loading_and_explaining_leave_out_what_git_ignores(project, script):
    project.commit(
        {".gitignore": "out/\n", "src/main.rs": "fn main() {}\n", "src/a/b.rs": "// B\n", "Cargo.toml": "[package]\n"}
    )
    project.write({"out/gen.rs": "// GENERATED\n", "src/big.rs": "x" * 70_000})
    (project.root / "app.py").unlink()
    listing, loaded, one_level, overview = use(
        project, script, Call("list_dir"), Call("load_files", pattern="**/*.{rs,toml}"),
        Call("load_files", pattern="src/m*.rs"), Call("explain_code"),
    )  # fmt: skip
    assert "src/a/ b.rs" in listing.text and "app.py" not in listing.text
    assert "// B" in loaded.text and "[package]" in loaded.text and loaded.text.endswith("src/ big.rs]")
    assert one_level.text == "# src/main.rs\n```\nfn main() {}\n```"
    assert overview.text.startswith("Kind: Rust. Languages: rust (3 files).") and "fn main" in overview.text
    assert "gen" not in listing.text + loaded.text + overview.text


@pytest.mark.parametrize("ripgrep", [True, False])
def test_search_gives_the_same_with_ripgrep_and_with_git(project, script, monkeypatch, ripgrep):
    if not ripgrep:
        monkeypatch.setattr("ralph.agents.builtin.code.grep.shutil", SimpleNamespace(which=lambda name: None))
    project.write(
        {
            ".gitignore": "out\n",
            ".ignore": "b.py\n",
            "out": "hit 1\n",
            ".hidden/é.py": "hit 2\n",
            "b.py": "x\r\nhit 3\r\n",
        }
    )
    project.write({"many.txt": "row\n" * 5000, "node_modules/x.js": "hit 4\n"})
    patterns = [r"hit \d", "-e", "(", "row", r"hit(?= 3)"]
    hits, none, bad, many, ahead, one = use(
        project,
        script,
        *(Call("search_codebase", pattern=p) for p in patterns),
        Call("search_codebase", pattern="hit", path="b.py"),
    )
    assert hits.text == ".hidden/é.py:1:hit 2\nb.py:2:hit 3"
    assert (none.text, bad.failed, ahead.text, one.text) == ("No match.", True, "b.py:2:hit 3", "b.py:2:hit 3")
    assert many.text.count("\n") == 200 and "Narrow" in many.text
