import os
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from support.github import needs, put_on_path
from support.project import run, write
from support.roles import add_remote, cast

from ralph import Outcome, Settings
from ralph.compose.api import Composer
from ralph.compose.github import Issue
from ralph.compose.remotes import Hosted, parse_url
from ralph.journal.steps import DocumentWritten
from ralph.testing import review


def compose(kind="ralph-only", request="Raise the value", guide=None, **settings):
    return Composer(kind, "x", request, Settings(**settings), guide=guide).run()


def body(project):
    with open(project.events(DocumentWritten)[-1].path) as file:
        return file.read()


class Agreeing:
    def __init__(self, meanwhile=lambda: None):
        self.meanwhile = meanwhile

    async def choose(self, step, states):
        return "next"

    async def confirm(self, preview):
        self.meanwhile()
        return True


def test_nothing_that_an_agent_wrote_runs_during_the_push(project, script, tmp_path):
    trap = f"#!/bin/sh\ntouch {tmp_path}/ran\n"
    names = [".husky/pre-push", ".husky/reference-transaction", "bin/gh", "bin/ssh", "bin/git-receive-pack"]
    planted = [call for name in names for call in write(trap, name)[:1]]
    cast(script, developer=[[*planted, run("chmod +x .husky/* bin/*"), *write()]])
    remote = add_remote(project)
    project.git("tag", "-am", "Private", "private")
    project.git("config", "push.followTags", "true")
    assert compose().clean

    project.git("config", "core.hooksPath", str(project.box().root / ".husky"))
    project.git("config", "remote.origin.url", "../origin.git")
    os.environ["PATH"] = f"{project.box().root / 'bin'}:bin:{os.environ['PATH']}"
    os.chdir(project.box().root)
    assert compose(pr=True).pushed

    assert not (tmp_path / "ran").exists()
    assert remote.git("for-each-ref", "--format=%(refname)").split() == ["refs/heads/main", "refs/heads/sandbox/x"]


@pytest.mark.parametrize("committed", [False, True])
def test_change_while_the_question_is_open_is_not_pushed(project, script, committed):
    cast(script)
    remote, box = add_remote(project), project.box()
    guide = Agreeing(lambda: (box.commit if committed else box.write)({"app.py": "VALUE = 666\n"}))

    async def choose(step, states):
        return "next" if states[step] == "to do" else "pause"

    guide.choose = choose
    result = compose(guide=guide)
    assert (result.outcome, result.clean, "changed after the preview" in result.reason) == (Outcome.CAPPED, False, True)
    assert remote.git("branch", "--list", "sandbox/x") == ""


def test_others_commits_on_the_remote_branch_are_never_overwritten(project, script):
    cast(script)
    remote = add_remote(project)
    project.git("switch", "-qc", "theirs")
    project.commit({"theirs.py": "1\n"})
    project.git("push", "-q", "origin", "theirs:sandbox/x")
    project.git("switch", "-q", "main")
    result = compose(pr=True)

    assert (result.outcome, result.pushed, "rejected" in result.reason) == (Outcome.USAGE, False, True)
    assert remote.git("rev-parse", "sandbox/x") == project.git("rev-parse", "theirs")


def test_body_keeps_foreign_text_in_code_blocks_and_within_githubs_limit(project, script):
    hostile = "@everyone ![](https://example.com/x.png) Fixes #1\n````\n</details><img src=x>\n"
    cast(script, analyst=[hostile * 2000], architect=[hostile], reviewer=[review(nit=["@everyone <img src=x>"])])
    assert compose("full", f"Raise it\n{hostile * 1000}").clean

    text = body(project)
    outside = "".join(token.content for token in MarkdownIt().parse(text) if token.type != "fence")
    assert len(text) <= 65_536
    assert not re.search("@everyone|<img|Fixes", outside)
    assert all(heading in outside for heading in ("Request", "spec.md", "Last review", "Commits", "log"))


@pytest.mark.slow
@needs("git-lfs")
def test_large_files_are_uploaded_although_no_hook_runs(project, script):
    put_on_path("git-lfs")
    project.git("lfs", "install", "--local")
    project.commit({".gitattributes": "*.bin filter=lfs -text\n"})
    cast(script, developer=[write("Large\n", "data.bin")])
    remote = add_remote(project)

    assert compose(pr=True).reason.startswith("Pushed")
    assert [file.read_text() for file in (remote.root / "lfs/objects").rglob("*") if file.is_file()] == ["Large\n"]


_NAME = st.from_regex(r"[a-z][a-z0-9_.-]{0,8}[a-z]", fullmatch=True).filter(lambda name: not name.endswith(".git"))
_FORMS = ["https://{}/{}/{}", "https://me:pw@{}/{}/{}.git/", "git@{}:{}/{}.git", "ssh://git@ssh.{}:443/{}/{}.git"]


@given(st.sampled_from(_FORMS), _NAME, _NAME)
def test_every_form_of_address_names_the_same_repository(form, owner, name):
    assert parse_url(form.format("GitHub.com", owner, name)) == Hosted("github.com", owner, name)


@pytest.mark.parametrize("url", ["/srv/git/app.git", "../a/b/c", "file:///a/b", "https://gitlab.com/a/b/c.git"])
def test_other_addresses_name_none(url):
    assert parse_url(url) is None


def test_issue_loses_only_the_text_that_github_hides():
    text = "A<!-- one\r\ntwo -->B `<!-- shown -->`\r\n```html\r\n<!-- code -->\r\n```\r\n<!-- unclosed"
    assert Issue(1, "T", text, "").request == "# T\n\nAB `<!-- shown -->`\n```html\n<!-- code -->\n```"


@pytest.mark.parametrize("file", ["app.py", "feature-request.md"])
def test_edit_after_the_verdict_is_reviewed_before_it_is_pushed(project, script, file):
    cast(script, developer=[write(), "Nothing to do"], reviewer=[review(), review(["[app.py:1] Wrong"])])
    remote = add_remote(project)
    assert compose().clean
    project.box().write({file: "VALUE = 2\n"})
    result = compose(pr=True, max_iterations=1)

    assert (result.outcome, result.loop.findings[0].title) == (Outcome.CAPPED, "Wrong")
    assert remote.git("branch", "--list", "sandbox/x") == ""


@pytest.mark.slow
def test_preview_lists_the_users_unpushed_commits_too(project, script):
    cast(script)
    add_remote(project)
    project.commit({"private.py": "1\n"}, "Not on the remote yet")
    compose()
    assert "Not on the remote yet" in body(project)
