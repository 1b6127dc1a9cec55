"""A run's state outlives the git objects that it names."""

import shutil

import pytest
from support.lists import PLAN
from support.project import write

from ralph.testing import CLEAN, Fault, review

LIST = "- [ ] Raise the value\n- [ ] Raise it again\n"


def clone_anew(project):
    shutil.rmtree(project.root / ".git")
    project.git("init", "-q", "-b", "main")
    project.commit({"README.md": "# Anew\n", "app.py": "VALUE = 0\n", PLAN: LIST})


def prune(project):
    project.write({"draft.txt": "changed\n"})
    project.git("reflog", "expire", "--expire=now", "--all")
    project.git("gc", "--quiet", "--prune=now")


@pytest.mark.parametrize("lose", [clone_anew, prune])
@pytest.mark.parametrize("first", [Fault(401), write("VALUE = 5\n")], ids=["failed pass", "open finding"])
@pytest.mark.parametrize(
    "command", [("run", "--reviews", "each"), ("sandbox", "ralph", ".", "--context", "Raise it")], ids=lambda c: c[0]
)
def test_run_in_a_checkout_starts_its_task_afresh(project, script, lose, first, command):
    project.commit({PLAN: LIST})
    project.write({"draft.txt": "mine\n"})
    script([first], [review(["Wrong"])])
    assert project.run("ralph", *command, "-n", 1).status in (1, 6)
    lose(project)

    model = script([write(), write("VALUE = 2\n")], [CLEAN, CLEAN])
    ran = project.run("ralph", *command, "--json")

    assert (ran.status, ran.json["clean"]) == (0, True), ran.text
    assert "+VALUE = 1" in model.asked("reviewer")[0].text
    assert "draft.txt" not in project.git("ls-files")


def test_review_at_the_end_still_covers_earlier_tasks_after_a_prune(project, script):
    project.commit({PLAN: LIST})
    project.write({"draft.txt": "mine\n"})
    model = script([write("first\n", "one.txt"), write("second\n", "two.txt")], [CLEAN])
    assert project.run("ralph", "run", "--reviews", "end", "--once").status == 1
    prune(project)
    assert project.run("ralph", "run", "--reviews", "end").status == 0
    assert all(line in model.asked("reviewer")[0].text for line in ("+first", "+second"))


def test_sandbox_whose_commits_were_squashed_and_pruned_goes_on(project, script):
    script([write(), write("VALUE = 2\n")], [review(["Wrong"]), CLEAN])
    assert project.ralph("-n", 1).status == 1
    project.box().git("reset", "--quiet", "--hard", "main")
    project.box().commit({"app.py": "VALUE = 7\n"})
    (project.root / ".git/worktrees/x/ORIG_HEAD").unlink()
    prune(project)
    result = project.ralph("--json").json
    assert result["clean"] and "starts afresh" in result["notices"][0]
