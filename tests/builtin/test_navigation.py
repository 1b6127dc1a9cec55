"""Symbols from tree-sitter, and navigation with and without a language server."""

import os
import shutil
from pathlib import Path

import pytest
from support.processes import confined, running_in
from support.project import run, write
from support.tools import edit, put, use

from ralph.agents.builtin.code import index, server
from ralph.agents.builtin.code.languages import grammar_of
from ralph.agents.builtin.code.symbols import parse
from ralph.testing import CLEAN, Call

TOOLS = Path(__file__).parents[2] / ".tools"
SOURCES = {
    "a.py": (
        "N = 1\nclass A:\n    @property\n    def f(self):\n        return '''\ndef no(): pass\n'''\n",
        ["variable N 1-1", "class A 2-7", "function A.f 3-7"],
    ),
    "a.rs": (
        'struct S<T>(T);\nimpl<T> S<T> {\n  fn f() { "}"; \n}\n}\ntrait U { fn g(); }\n',
        ["struct S 1-1", "impl S 2-5", "function S.f 3-4", "trait U 6-6", "function U.g 6-6"],
    ),
    "a.c": (
        "#define N 1\nstruct s { int x; };\ntypedef int (*fp)(int);\nchar **f(struct s *p)\n{\n}\n",
        ["macro N 1-1", "struct s 2-2", "type fp 3-3", "function f 4-6"],
    ),
    "a.cpp": (
        "namespace n {\ntemplate <class T>\nclass A { int &g() {} };\nint *B::f() {}\n}\n",
        ["namespace n 1-5", "class n.A 2-3", "function n.A.g 3-3", "function n.B.f 4-4"],
    ),
    "a.js": (
        "export const f = () => {\n};\nconst N = 1;\nclass A { m() {} }\n",
        ["function f 1-2", "variable N 3-3", "class A 4-4", "method A.m 4-4"],
    ),
    "a.ts": (
        "interface I { m(): void }\ntype T = 1;\nenum E {}\n",
        ["interface I 1-1", "method I.m 1-1", "type T 2-2", "enum E 3-3"],
    ),
    "a.tsx": ("function App() {\n  return <p>}</p>;\n}\n", ["function App 1-3"]),
    "a.go": (
        "package a\ntype S struct{}\nfunc (s *S) M() {\n}\nconst N = 1\n",
        ["type S 2-2", "method S.M 3-4", "constant N 5-5"],
    ),
    "A.java": (
        "class A {\n  @Override\n  void m() {}\n  enum E {}\n}\n",
        ["class A 1-5", "method A.m 2-3", "enum A.E 4-4"],
    ),
    "a.kt": (
        "class C {\n  fun m() = 1\n}\nobject O\ntypealias T = Int\n",
        ["class C 1-3", "function C.m 2-2", "object O 4-4", "type T 5-5"],
    ),
    "a.rb": (
        "module M\n  class N::A\n    def ok?\n    end\n  end\nend\n",
        ["module M 1-6", "class M.N.A 2-5", "method M.N.A.ok? 3-4"],
    ),
}
PYTHON = {
    "shapes.py": 'def area(side: int) -> int:\n    """The area of a square."""\n    return side * side\n',
    "other.py": "def area():\n    pass\n",
    "use.py": "from shapes import area\n\nprint('😀', area(2))\n",
}


@pytest.mark.parametrize("path", SOURCES)
@pytest.mark.parametrize(
    "saved", [str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")], ids=["lf", "windows"]
)
def test_each_languages_definitions_are_found_with_their_extent(path, saved):
    source, expected = SOURCES[path]
    found = parse(path, saved(source), grammar_of(path))
    assert [f"{each.kind} {each.full_name} {each.first}-{each.last}" for each in found] == expected


def test_the_index_parses_only_what_mentions_a_name_and_follows_changes(project, script, monkeypatch):
    project.write(PYTHON)
    parsed = []
    monkeypatch.setattr(index, "parse", lambda path, *rest: parsed.append(path) or parse(path, *rest))
    find = Call("find_symbol", query="ARE")
    changes = [edit("other.py", "area", "volume"), find, run("echo 'class Square: pass' > new.py"), find]
    first, _, second, _, third, body, missing = use(
        project, script, find, *changes, Call("read_symbol", name="area"), Call("read_symbol", name="are")
    )
    assert first.text == "other.py:1: function area\nshapes.py:1: function area"
    assert second.text == "shapes.py:1: function area" and "new.py:1: class Square" in third.text
    assert PYTHON["shapes.py"] in body.text and missing.failed
    assert sorted(parsed) == ["new.py", "other.py", "shapes.py", "use.py"]


def navigate(path, line, **which):
    return [Call(name, path=path, line=line, **which) for name in ("go_to_definition", "find_references", "hover")]


def test_without_a_server_navigation_goes_by_name(project, script):
    project.write(PYTHON)
    wrong = [Call("hover", path="use.py", line=9, name="area"), Call("hover", path="use.py", line=3, name="nope")]
    definition, references, hover, *bad = use(project, script, *navigate("use.py", 3, column=13), *wrong)
    assert definition.text == "other.py:1: function area\nshapes.py:1: function area"
    assert references.text.count("\n") == 4 and "The area of a square" in hover.text
    assert [told.failed for told in bad] == [True, True]


def test_a_server_that_is_missing_falls_back_and_says_so(project, script):
    project.write({"A.java": "class A { A a; }\n"})
    if shutil.which("jdtls"):
        pytest.skip("jdtls is installed")
    told = use(project, script, *navigate("A.java", 1, name="A"), flags=["--lsp", "java"])
    assert all("jdtls is not installed" in each.text and "A.java:1" in each.text for each in told)


@pytest.mark.slow
def test_pylsp_tells_namesakes_apart_and_sees_edits(project, script):
    project.write(PYTHON)
    moved = [
        edit("shapes.py", "def area", "\n\ndef area"),
        Call("go_to_definition", path="use.py", line=3, name="area"),
    ]
    definition, references, hover, _, after = use(
        project, script, *navigate("use.py", 3, name="area"), *moved, flags=["--lsp", "python"]
    )
    assert definition.text == "shapes.py:1: def area(side: int) -> int:" and after.text.startswith("shapes.py:3:")
    assert [line.split(": ")[0] for line in references.text.split("\n")] == ["shapes.py:1", "use.py:1", "use.py:3"]
    assert "The area of a square" in hover.text and not hover.text.startswith("[")
    assert [process.pid for process in running_in(project.root)] == [os.getpid()]


@pytest.mark.slow
def test_typescripts_server_does_the_same(project, script):
    if not (TOOLS / "lsp/node_modules/.bin/typescript-language-server").exists():
        pytest.skip("run .ci/setup/language-servers.sh")
    os.environ["PATH"] = f"{TOOLS}/lsp/node_modules/.bin:{TOOLS}/lsp/bin:{os.environ['PATH']}"
    project.write({"tsconfig.json": "{}", "other.ts": "export function area() {}\n"})
    project.write({"shapes.ts": "export function area(side: number) {\n  return side * side;\n}\n"})
    project.write({"use.ts": "import { area } from './shapes';\nconsole.log('😀😀😀😀😀', area(2));\n"})
    moved = [put("shapes.ts", "\n\nexport function area(side: number) {}\n"), navigate("use.ts", 2, name="area")[0]]
    definition, references, hover, _, after = use(
        project, script, *navigate("use.ts", 2, name="area"), *moved, flags=["--lsp", "typescript"]
    )
    assert definition.text == "shapes.ts:1: export function area(side: number) {" and after.text.startswith(
        "shapes.ts:3:"
    )
    assert [line.split(": ")[0] for line in references.text.split("\n")] == ["shapes.ts:1", "use.ts:1", "use.ts:2"]
    assert "area(side: number): number" in hover.text


def test_the_loops_roles_get_further_tools_only_when_asked(project, script):
    model = script([write()], [CLEAN])
    assert project.ralph("--lsp", "go", "--tool", "find_symbol", "--tool", "remember").status == 0
    developer, reviewer = (set(request.tools) for request in model.requests)
    assert {"hover", "find_symbol"} < reviewer < developer and "remember" in developer - reviewer
    assert "load_files" not in developer
    assert "There is no further tool nope" in project.ralph("--tool", "nope").err


@pytest.mark.slow
@confined
def test_a_server_starts_on_first_use_is_confined_and_is_given_up_when_silent(project, script, tmp_path, monkeypatch):
    program = tmp_path / "bin/gopls"
    program.parent.mkdir()
    program.write_text(f"#!/bin/sh\ntouch '{tmp_path}/outside'; echo once >> started; exec sleep 60\n")
    program.chmod(0o755)
    os.environ["PATH"] = f"{program.parent}:{os.environ['PATH']}"
    project.write({"a.go": "package a\nfunc F() {}\n"})
    use(project, script, *navigate("app.py", 1, name="VALUE"), flags=["--lsp", "go"])
    assert not (project.root / "started").exists()
    monkeypatch.setattr(server, "PATIENCE", 3)
    told = use(project, script, *navigate("a.go", 2, name="F"), flags=["--lsp", "go"])
    assert all("gave no answer" in each.text and "a.go:2" in each.text for each in told)
    assert project.read("started") == "once\n" and not (tmp_path / "outside").exists()
