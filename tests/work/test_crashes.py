"""A list's run that is cut off, and what the user does before the next."""

import itertools
import os
import random
import re
import shutil
import signal
import subprocess
import time

import pytest
from support.lists import PLAN, TASKS, TWO, does, subjects, tasks
from support.processes import running_in, wait_for
from support.project import Project, run

import ralph as library
from ralph.journal.journal import Journal
from ralph.testing import Fault
from ralph.work import shelf
from ralph.work.find import find_work
from ralph.workspace import edits
from ralph.workspace.git import Git


class Killed(BaseException):
    """Nothing handles it, so nothing is tidied."""


class Developer:
    passes = 0

    async def run(self, brief, stage):
        self.passes += 1
        (stage.root / "one.txt").write_text("made")
        return library.Answer("Add one")


def test_crash_at_any_write_of_a_tick_neither_loses_nor_doubles_it(project, monkeypatch, tmp_path):
    project.commit({TASKS: tasks("one")})
    left, armed = 0, False

    def fragile(function, is_write=lambda *arguments: True):
        def call(*arguments, **options):
            nonlocal left, armed
            armed = armed or isinstance(arguments[-1], library.events.TaskVerified)
            if armed and is_write(*arguments) and (left := left - 1) == -1:
                raise Killed
            return function(*arguments, **options)

        return call

    monkeypatch.setattr(Journal, "record", fragile(Journal.record, lambda _, event: event.stored))
    monkeypatch.setattr(shelf, "write", fragile(shelf.write))
    monkeypatch.setattr(edits, "_edit_index", fragile(edits._edit_index))
    monkeypatch.setattr(Git, "raw", fragile(Git.raw, lambda _, command, *rest: command == "update-ref"))
    for step in itertools.count():
        copy, developer = Project(shutil.copytree(project.root, tmp_path / str(step))), Developer()
        left, armed = step, False
        try:
            library.Loop(".", repo=copy.root, work=find_work(copy.root), developer=developer).run()
            break
        except Killed:
            assert (
                library.Loop(".", repo=copy.root, work=find_work(copy.root), developer=developer).run().exit_code == 0
            )
        assert (subjects(copy), developer.passes) == (["Add one", "Mark as done: TASK-1: Make one"], 1), step
        assert (copy.read(".agent/logs/LOG.md").count("## "), copy.git("status", "-s")) == (1, "?? .agent/history/")
    assert step >= 7


def cut_off(project, script, name, command):
    model = script([run(f"{command}; sleep 600"), does("touch later.txt", "Add one")])
    process = subprocess.Popen(["ralph", "--once"], stdin=subprocess.DEVNULL, start_new_session=True)
    wait_for(lambda: any(child.info["name"] == "sleep" for child in running_in(project.root)))
    os.killpg(process.pid, getattr(signal, name))
    process.wait()
    wait_for(lambda: [child.pid for child in running_in(project.root)] == [os.getpid()])
    # A file's time is only as fine as the kernel's tick.
    time.sleep(0.05)
    return model


@pytest.mark.slow
@pytest.mark.parametrize("name", ["SIGINT", "SIGKILL"])
def test_users_edits_after_an_interruption_are_not_committed(project, script, ralph, name):
    project.commit({PLAN: TWO})
    model = cut_off(project, script, name, "touch early.txt")
    project.write({"app.py": "mine\n", "draft.txt": "mine\n"})
    assert ralph("--status").json["status"] == "stopped"
    assert (ralph("--once").status, len(model.requests)) == (1, 2)
    assert project.git("show", "--format=", "--name-only", "HEAD~").split() == ["early.txt", "later.txt"]
    assert project.git("status", "--porcelain").split() == ["M", "app.py", "??", "draft.txt"]


@pytest.mark.slow
def test_list_that_is_killed_again_and_again_is_done_once(project, script):
    names, chance = [f"n{number}" for number in range(12)], random.Random(5)
    project.commit({PLAN: "".join(f"- [ ] Make {name}\n" for name in names)})

    def develop(request):
        name = re.search(r"Make (\w+)", request.text)[1]
        return does(f"touch {name}.txt", f"Add {name}")

    model, kills = script(develop), 0
    while True:
        seen = len(model.requests)
        process = subprocess.Popen(["ralph"], stdin=subprocess.DEVNULL, start_new_session=True)
        wait_for(lambda process=process, seen=seen: len(model.requests) > seen or process.poll() is not None)
        time.sleep(chance.uniform(0, 0.3))
        if process.poll() is not None:
            break
        process.kill()
        process.wait()
        kills += 1
    assert (process.returncode, project.git("status", "--porcelain"), kills > 2) == (0, "", True)
    assert subjects(project) == [subject for name in names for subject in (f"Add {name}", f"Mark as done: Make {name}")]
    assert len(model.requests) <= len(names) + kills


@pytest.mark.slow
@pytest.mark.parametrize(
    "damage", ["rm -r .ralph", f"printf -- '# Plan\\n\\n- [x] Make one\\n- [ ] Make two\\n' > {PLAN}"]
)
def test_what_a_killed_agent_did_to_the_plan_is_undone(project, script, ralph, damage):
    project.commit({PLAN: TWO})
    cut_off(project, script, "SIGKILL", damage)
    assert (ralph("--once", "--check", "false").status, project.read(PLAN)) == (1, TWO)


def test_users_edit_to_a_file_that_a_failed_pass_changed_is_told_apart(project, script, ralph):
    project.commit({PLAN: "- [ ] Make one\n", "shared.txt": "".join(f"line {n}\n" for n in range(20))})
    script([run("echo theirs >> shared.txt"), Fault(400), does("touch one.txt")])
    assert ralph().status == 6
    project.write({"shared.txt": "mine\n" + project.read("shared.txt")})
    assert ralph().status == 0
    committed = project.git("show", "HEAD:shared.txt")
    assert ("theirs" in committed, "mine" in committed, "+mine" in project.git("diff")) == (True, False, True)
