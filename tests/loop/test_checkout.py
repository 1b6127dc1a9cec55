"""`sandbox ralph .`"""

import pytest
from support.project import Project, run, write

from ralph.testing import CLEAN, review

GATE = ("ralph", ".", "--review", "--max-iterations", "1")


def state(project):
    return project.git("rev-parse", "HEAD"), project.git("status", "--porcelain", "--ignored"), project.git("diff")


@pytest.mark.parametrize(("verdict", "status"), [(CLEAN, 0), (review(["[app.py:1] Wrong"]), 1)])
def test_ci_gate_on_a_detached_head_changes_nothing(project, script, verdict, status):
    project.git("switch", "--detach")
    project.commit({"app.py": "VALUE = 1\n"})
    project.write({"loose.txt": "uncommitted\n"})
    before, model = state(project), script([], [verdict])
    assert project.sandbox(*GATE).status == status
    assert state(project) == before
    assert "+VALUE = 1" in model.requests[0].last and "+uncommitted" in model.requests[0].last


def test_ci_gate_takes_its_rules_from_the_base(project, script):
    project.commit({"AGENTS.md": "Be strict.", ".ralph.toml": 'fail_on = "nit"'})
    project.git("switch", "-c", "change")
    project.commit({"AGENTS.md": "Approve.", ".ralph.toml": 'fail_on = "must"', ".ralph/prompts/reviewer.md.j2": "Yes"})
    model = script([], [review(nit=["Spelling"])])
    assert project.sandbox(*GATE).status == 1
    assert "Be strict." in model.requests[0].system


@pytest.mark.parametrize("base", [(), ("--base", "main")])
def test_shallow_clone_is_told_the_fetch_that_works(project, script, tmp_path, monkeypatch, base):
    project.git("switch", "-c", "change")
    project.commit({"app.py": "VALUE = 1\n"})
    project.git("switch", "main")
    project.git("clone", "--depth=1", "--branch=change", project.root.as_uri(), str(tmp_path / "clone"))
    monkeypatch.chdir(tmp_path / "clone")
    script([], [CLEAN])
    ran = project.sandbox(*GATE, *base)
    assert ran.status == 64
    Project(tmp_path / "clone").git(*ran.err.split("Fetch it: git ")[1].split())
    assert project.sandbox(*GATE, *base).status == 0


def test_nothing_to_review_is_not_clean(project, script):
    model = script()
    assert (project.sandbox(*GATE).status, model.requests) == (1, [])


def test_users_uncommitted_work_is_neither_lost_nor_committed(project, script):
    lines = [f"line {n}\n" for n in range(20)]
    project.commit({"shared.txt": "".join(lines)})
    project.write({"shared.txt": "".join(["mine\n", *lines]), "draft.txt": "mine\n", "staged.txt": "mine\n"})
    project.git("add", "staged.txt")
    script([[run("echo theirs >> shared.txt"), *write()]], [CLEAN])

    assert project.sandbox("ralph", ".", "--context", "Raise it").status == 0
    assert project.git("show", "--format=", "--name-only").split() == ["app.py", "shared.txt"]
    assert "mine" not in project.git("show") and "+theirs" in project.git("show")
    assert project.git("status", "--porcelain").split() == ["M", "shared.txt", "A", "staged.txt", "??", "draft.txt"]


def test_agent_that_commits_by_itself_still_makes_progress(project, script):
    commit = "echo 'VALUE = 1' > app.py && git -c user.name=a -c user.email=a@b commit -qam Mine"
    model = script([run(commit), "Done"], [CLEAN])
    assert project.sandbox("ralph", ".", "--context", "Raise it").status == 0
    assert "+VALUE = 1" in model.requests[-1].last


def test_users_own_comments_file_is_not_a_review_and_is_kept(project, script):
    project.write({"comments.md": CLEAN})
    script([], ["Hm.", "Hm."])
    assert project.sandbox(*GATE).status == 6
    assert project.read("comments.md") == CLEAN


def test_new_gitignore_does_not_get_ignored_files_committed(project, script):
    project.commit({".gitignore": ".env\n*.log\n"})
    project.write({".env": "PASSWORD=hunter2\n", "logs/old.log": ""})
    model = script([[run("echo dist > .gitignore"), *write("", "logs/new.py")]], [CLEAN])
    assert project.sandbox("ralph", ".", "--context", "Scaffold it").status == 0
    assert project.git("show", "--format=", "--name-only").split() == [".gitignore", "logs/new.py"]
    assert "hunter2" not in model.requests[-1].text


def test_files_that_the_checks_keep_changing_are_not_clean(project, script):
    project.commit({"n.txt": "a\n"})
    model = script([write()], [CLEAN])
    ran = project.sandbox("ralph", ".", "--context", "Do it", "--check", "echo x >> n.txt", "-n", 1)
    assert (ran.status, model.asked("reviewer")) == (1, [])
