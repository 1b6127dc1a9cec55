import os
import shutil
from pathlib import Path

import pytest
from support.project import run, write

from ralph.testing import CLEAN, review


@pytest.fixture
def clean(project, script):
    script([write()], [CLEAN, CLEAN])
    assert project.ralph("--check", "test ! -f poison").status == 0
    return project


def test_create_list_status_path_diff_size(project):
    project.git("branch", "other")
    project.write({"request.md": "\ufeffDo it\r\nwell\r\n"})
    assert project.sandbox("create", "naïve", "--base", "other", "--context-file", "request.md").status == 0
    box = project.box("naïve")
    box.commit({"a.txt": "a\n"})
    box.write({"b.txt": "b\n"})
    project.git("switch", "other")
    project.commit({"later.txt": "not the sandbox's\n"})

    assert box.read("feature-request.md") == "Do it\nwell\n"
    assert project.sandbox("path", "na").out == f"{box.root}\n"
    assert project.sandbox("list").out.split()[6:10] == ["naïve", "new", "1", "other"]
    status = project.sandbox("status", "--branch", "sandbox/naïve", "--json").json
    assert (status["commits"], status["uncommitted"]) == (1, 1)
    assert [change["path"] for change in project.sandbox("diff", "na", "--json").json["changes"]] == ["a.txt", "b.txt"]
    assert "+b\n" in project.sandbox("diff", "na").out
    assert project.sandbox("size", "--json").json[0]["bytes"] > 0


def test_state_follows_the_files(clean):
    assert clean.sandbox("status", "x", "--json").json["state"] == "clean"
    clean.box().write({"app.py": "edited\n"})
    assert clean.sandbox("status", "x", "--json").json["state"] == "changed"
    assert clean.sandbox("list", "--json").json[0]["state"] != "merged"


def test_setup_and_copies_prepare_a_sandbox_and_are_never_committed(project, script):
    project.write({".env": "A=1\n", ".ralph.toml": 'setup = "cat .env > installed"\ncopy = [".env"]'})
    script([write()], [CLEAN])
    assert project.ralph("--check", "grep A=1 installed").status == 0
    assert project.git("diff", "--name-only", "main", "sandbox/x") == "app.py"
    assert project.sandbox("status", "x", "--json").json["uncommitted"] == 0


def test_roles_shows_overrides(project):
    project.write({".ralph/prompts/reviewer.md.j2": "Mine"})
    rows = project.sandbox("roles", "--json").json
    assert {"name": "reviewer", "source": "project"} in rows and {"name": "developer", "source": "built in"} in rows


def test_merge_fast_forwards_and_clean_removes(clean):
    assert clean.sandbox("merge", "x").status == 0
    assert clean.read("app.py") == "VALUE = 1\n"
    assert clean.sandbox("list", "--json").json[0]["state"] == "merged"
    assert clean.sandbox("clean", "x").status == 0
    assert (clean.git("branch", "--list", "sandbox/*"), clean.box().root.parent.exists()) == ("", False)


def test_merged_sandbox_stays_clean_without_a_model_call(clean):
    clean.sandbox("merge", "x")
    ran = clean.sandbox("ralph", "x", "--json")
    assert (ran.status, ran.json["model_calls"]) == (0, 0)


def test_merge_with_a_base_that_moved(clean):
    clean.commit({"other.txt": "x\n"})
    assert clean.sandbox("merge", "x").status == 0
    assert (clean.read("app.py"), clean.git("status", "--porcelain")) == ("VALUE = 1\n", "")
    assert clean.box().git("status", "--porcelain") == ""
    assert clean.sandbox("clean", "x").status == 0


@pytest.mark.parametrize(("files", "said"), [({"poison": ""}, "merged tree fails"), ({"app.py": "x\n"}, "conflicts")])
def test_merge_that_would_break_the_base_changes_nothing(clean, files, said):
    clean.commit(files)
    before = clean.git("rev-parse", "main", "sandbox/x")
    ran = clean.sandbox("merge", "x")
    assert (ran.status, said in ran.err) == (1, True)
    assert (clean.git("rev-parse", "main", "sandbox/x"), clean.box().git("status", "--porcelain")) == (before, "")


def test_merge_refuses_work_that_is_not_clean(project, script):
    script([write()], [review(["Wrong"])])
    project.ralph("-n", 1)
    assert (project.sandbox("merge", "x").status, project.read("app.py")) == (1, "VALUE = 0\n")


def test_merge_refuses_edits_after_the_review(clean):
    clean.box().commit({"sneaked.py": ""})
    assert "changed since" in clean.sandbox("merge", "x").err


def test_merge_keeps_the_users_uncommitted_edit(clean):
    clean.write({"app.py": "mine\n"})
    assert (clean.sandbox("merge", "x").status, clean.read("app.py")) == (64, "mine\n")


def test_sync_takes_in_the_base_and_calls_for_a_new_review(clean):
    clean.commit({"other.txt": "x\n"})
    clean.box().write({"manual.txt": "kept\n"})
    assert clean.sandbox("sync", "x", "--json").json["commits"] == 1
    assert (clean.box().read("other.txt"), clean.box().git("status", "--porcelain")) == ("x\n", "")
    assert clean.sandbox("merge", "x").status == 1
    again = clean.sandbox("ralph", "x", "--json").json
    assert (again["model_calls"], [c["path"] for c in again["changes"]]) == (1, ["app.py", "manual.txt"])


@pytest.mark.parametrize("arguments", [("x",), ("--all",), ("--stopped",)])
def test_clean_keeps_unmerged_work_unless_forced(clean, arguments):
    assert "1 unmerged commit" in clean.sandbox("clean", *arguments).err
    assert clean.box().root.exists()
    assert clean.sandbox("clean", *arguments, "--force").status == 0
    assert not clean.box().root.exists()


def test_clean_keeps_uncommitted_work_even_with_keep_branch(clean):
    clean.box().write({"draft.txt": ""})
    assert "1 uncommitted file" in clean.sandbox("clean", "x", "--keep-branch").err
    os.remove(clean.box().root / "draft.txt")
    assert clean.sandbox("clean", "x", "--keep-branch").status == 0
    assert clean.git("show", "sandbox/x:app.py") == "VALUE = 1"
    assert clean.sandbox("clean", "--orphans", "--json").json["kept"].keys() == {"x"}


def test_clean_missing_and_orphans(project):
    for name in ("gone", "stays"):
        project.sandbox("create", name)
    shutil.rmtree(project.box("gone").root)
    project.git("worktree", "add", "-b", "sandbox/stray", str(project.box("stray").root))
    assert project.sandbox("clean", "--missing", "--orphans", "--json").json["removed"] == ["gone", "stray"]
    assert project.git("branch", "--format=%(refname:short)").split() == ["main", "sandbox/stays"]


def test_git_clean_loses_nothing_of_the_run(project, script):
    script([write(), [run("git clean -fdx"), *write("VALUE = 2\n")]], [review(["Wrong"]), CLEAN])
    assert project.ralph().status == 0
    assert project.box().read("feature-request.md") == "Raise the value\n"
    assert "Iteration 1" in project.box().read("ralph-log.md")


@pytest.mark.parametrize("files", [1, 2000])
def test_new_file_in_a_copied_folder_is_part_of_the_work(project, script, files):
    project.write({f"conf/local-{n}.yml": "x\n" for n in range(files)})
    script([write("y\n", "conf/new.py")], [CLEAN])
    assert project.ralph("--copy", "conf").status == 0
    assert project.git("diff", "--name-only", "main", "sandbox/x") == "conf/new.py"


def test_clean_sets_aside_what_git_does_not_track(project):
    project.commit({".gitignore": ".env\n*.local\ndata/\ndist/\nenv/\n"})
    project.write({".env": "A=1\n", "same.local": "x\n", "conf/a.yml": "x\n", "conf/b.yml": "x\n"})
    copies = ("--copy", ".env", "--copy", "same.local", "--copy", "conf")
    assert project.sandbox("create", "x", "--context", "Do it", "--setup", "touch made", *copies).status == 0
    mine = {".env": "A=2\n", "conf/a.yml": "y\n", "notes.local": "mine\n", "data/deep/rows.csv": "1\n"}
    built = {"dist/app.js": "", "env/pyvenv.cfg": "", "env/lib/a.py": "", "data/__pycache__/a.pyc": ""}
    project.box().write(mine | built)

    aside = Path(project.sandbox("clean", "x", "--json").json["set_aside"]["x"])
    assert {str(path.relative_to(aside)): path.read_text() for path in aside.rglob("*") if path.is_file()} == mine
    assert not project.box().root.exists()


def test_clean_sets_nothing_aside_after_a_plain_run_or_with_force(clean):
    assert clean.sandbox("clean", "x", "--keep-branch", "--json").json["set_aside"] == {}
    clean.commit({".gitignore": ".env\n"})
    clean.sandbox("create", "y")
    clean.box("y").write({".env": "A=1\n"})
    assert clean.sandbox("clean", "y", "--force", "--json").json["set_aside"] == {}


def test_copy_refuses_more_files_than_it_can_keep_apart(project):
    project.write({f"data/{n}": "" for n in range(2001)})
    ran = project.sandbox("create", "x", "--copy", "data")
    assert (ran.status, "Add data to .gitignore" in ran.err, project.box().root.exists()) == (64, True, False)
    project.commit({".gitignore": "data/\n"})
    assert project.sandbox("create", "x", "--copy", "data").status == 0
    assert len(os.listdir(project.box().root / "data")) == 2001


def test_empty_repository_inside_a_sandbox_is_named_and_loses_nothing(project, script):
    model = script([[run("git init -q web && touch web/index.js"), *write()]], [CLEAN])
    ran = project.ralph()
    assert (ran.status, "web is a git repository of its own" in ran.text) == (64, True)
    shutil.rmtree(project.box().root / "web/.git")
    assert (project.ralph().status, len(model.asked("developer"))) == (0, 1)
    assert project.git("diff", "--name-only", "main", "sandbox/x").split() == ["app.py", "web/index.js"]


def test_sandbox_whose_base_is_gone_is_not_merged_and_can_take_another(clean):
    clean.git("branch", "-m", "trunk")
    assert clean.sandbox("list", "--json").json[0]["state"] == "base gone"
    assert "--base BRANCH" in clean.sandbox("merge", "x").err
    assert "is the base" in clean.sandbox("ralph", "x", "--base", "sandbox/x").err
    again = clean.sandbox("ralph", "x", "--base", "trunk", "--json").json
    assert (again["clean"], again["model_calls"]) == (True, 0)
    assert (clean.sandbox("merge", "x").status, clean.read("app.py")) == (0, "VALUE = 1\n")


@pytest.mark.parametrize(("later", "status"), [({}, 0), ({"more.py": ""}, 64), ({"app.py": "VALUE = 0\n"}, 64)])
def test_clean_takes_a_squash_for_a_merge_unless_work_followed(clean, later, status):
    clean.commit({"app.py": "VALUE = 1\n", "other.txt": ""}, "Squashed")
    if later:
        clean.box().commit(later)
    assert clean.sandbox("clean", "x").status == status


def test_branch_that_is_in_the_way_is_named(project):
    project.git("branch", "sandbox")
    assert "sandbox/x beside sandbox. Choose another with --branch" in project.sandbox("create", "x").err
    assert project.sandbox("create", "x", "--branch", "work-x").status == 0
