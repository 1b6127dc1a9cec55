"""The docs' examples run, their commands and settings exist, and their links lead somewhere."""

import itertools
import re
import runpy
import shlex
from pathlib import Path

import pytest
import typer
from markdown_it import MarkdownIt
from support.project import write

import ralph
from ralph.cli import dispatch, main
from ralph.config.sources import resolve
from ralph.testing import CLEAN

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def examples(language):
    for page in PAGES:
        blocks = [token for token in MarkdownIt().parse(page.read_text()) if token.info == language]
        yield from (pytest.param(block.content, id=f"{page.name}:{block.map[0] + 1}") for block in blocks)


@pytest.mark.parametrize("code", list(examples("python")))
def test_python_example(project, script, code):
    numbers = itertools.count(1)

    def play(request):
        if "declare_done" in request.tools:
            return write(f"VALUE = {next(numbers)}\n")
        return "VERDICT: MET" if "VERDICT" in request.system else "# A document\n\nDo it."

    project.commit({".ralph/plan.md": "- [ ] Raise the value\n", "backlog/one.md": "One", "backlog/two.md": "Two"})
    script(play, lambda request: CLEAN)
    names = {}
    exec(code, names)
    assert getattr(names.get("result"), "outcome", ralph.Outcome.CLEAN) is ralph.Outcome.CLEAN


@pytest.mark.parametrize("code", list(examples("sh")))
def test_commands_parse(code):
    for line in code.replace("\\\n", " ").splitlines():
        program, *words = shlex.split(line, comments=True) or [""]
        if program in ("sandbox", "composer", "ralph"):
            words = list(itertools.takewhile(lambda word: word not in ("&&", "|", "&", ">"), words))
            program, entry, words = dispatch._descend(program, getattr(main, program.upper()), words)
            assert typer.main.get_command(dispatch.application(entry)).make_context(program, words)


@pytest.mark.parametrize("code", [each for each in examples("toml") if each.values[0].startswith("# .ralph.toml")])
def test_settings_example(code):
    resolved = resolve(ralph.Settings(), ralph.ProjectFiles({".ralph.toml": code}))
    assert resolved.values and not resolved.warnings


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        headings = re.findall(r"(?m)^#+ (.*)", target.read_text()) if anchor else []
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings], (
            anchor
        )


def test_reference_is_current():
    generated = runpy.run_path(str(ROOT / "docs/generate_reference.py"))["page"]()
    assert generated == (ROOT / "docs/reference.md").read_text(), "Run `make docs`."
