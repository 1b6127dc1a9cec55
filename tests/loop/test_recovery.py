"""Promise 2."""

import errno
import os
import signal
from contextlib import suppress

import psutil
import pytest
from support.processes import running_in, start, wait_for
from support.project import run, write

import ralph
from ralph import events, storage
from ralph.testing import CLEAN, Call, review

SLOW = run("echo ran >> count; trap '' TERM; setsid sleep 600 & sleep 600")


def stuck_in_a_command(project, script):
    model = script([Call("list_dir"), SLOW, write()], [CLEAN])
    process = start(project)
    wait_for(lambda: sum(child.info["name"] == "sleep" for child in running_in(project.box().root)) == 2)
    return model, process


def carries_on(project, model):
    assert project.ralph().status == 0
    assert len(model.requests) == 4 and "was interrupted" in model.requests[2].last
    assert project.box().read("count") == "ran\n"
    assert project.box().read("ralph-log.md").count("## Iteration") == 1
    assert running_in(project.box().root) == []


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_signal(project, script, name):
    model, process = stuck_in_a_command(project, script)
    os.killpg(process.pid, getattr(signal, name))
    output, _ = process.communicate()
    assert (process.returncode, "Next: sandbox ralph x" in output, running_in(project.box().root)) == (130, True, [])
    carries_on(project, model)


def test_busy_sandbox_is_refused_and_a_killed_run_blocks_nobody(project, script):
    model, process = stuck_in_a_command(project, script)
    for arguments in (("ralph", "x"), ("clean", "x", "--force"), ("merge", "x")):
        assert "Another command" in project.sandbox(*arguments).err
    assert project.sandbox("status", "x", "--json").json["state"] == "running"
    process.kill()
    process.communicate()
    wait_for(lambda: not running_in(project.box().root))
    assert project.sandbox("status", "x", "--json").json["state"] == "interrupted"
    carries_on(project, model)


def test_everything_killed_with_torn_files_and_a_stale_git_lock(project, script):
    model, process = stuck_in_a_command(project, script)
    # Or it could see its command die, and ask the model again before its own end.
    process.send_signal(signal.SIGSTOP)
    for victim in [*psutil.Process(process.pid).children(), process]:
        with suppress(psutil.NoSuchProcess):
            victim.kill()
    process.communicate()
    assert running_in(project.box().root)
    for file in ralph.Repository.find().run_folder("x").rglob("*.jsonl"):
        with file.open("a") as torn:
            torn.write('{"v": 1, "type": "pass_en')
    project.write({".git/worktrees/x/index.lock": ""})
    carries_on(project, model)


def stateless(request):
    """Answers that depend only on the conversation, as a rerun may ask again."""
    turn = sum(message["role"] == "assistant" for message in request.messages)
    if request.role == "reviewer":
        return [review(["[app.py:1] Too low"]), CLEAN][turn]
    return write(f"VALUE = {[-1, 1, 2][turn]}\n")


@pytest.mark.parametrize("offset", range(3))
def test_disk_fills_at_every_write(project, script, monkeypatch, offset):
    """Each run gets three more lines onto the disk, and half of the next."""
    model, append, room = script(stateless, stateless), storage.Lines.append, [0]

    def until_full(lines, record, **options):
        if room[0] <= 0:
            if room[0] == 0 and lines.path.exists():
                with lines.path.open("a") as file:
                    file.write('{"v": 1, "ty')
            room[0] = -1
            raise OSError(errno.ENOSPC, "No space left on device")
        room[0] -= 1
        append(lines, record, **options)

    monkeypatch.setattr(storage.Lines, "append", until_full)
    statuses = []
    while 0 not in statuses and len(statuses) < 40:
        room[0] = 4 if statuses else 2 + offset
        statuses.append(project.ralph("--check", "! grep -- - app.py").status)

    assert set(statuses) == {5, 0}
    assert project.git("log", "--format=%s", "main..sandbox/x").splitlines() == ["Raise the value"] * 3
    assert [len(project.events(kind)) for kind in (events.PassEnded, events.Checked, events.Reviewed)] == [5, 3, 2]
    assert len(model.requests) <= 5 + len(statuses)


def test_journal_from_a_newer_version_is_refused(project, script):
    script([write()], [CLEAN])
    project.ralph()
    storage.Lines(ralph.Repository.find().run_folder("x") / "journal.jsonl", version=99).append({})
    assert "newer Ralph" in project.ralph().err
