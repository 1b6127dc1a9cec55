"""A run's state on its way through a git remote."""

import asyncio
import os
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.processes import confined
from support.roles import add_remote

import ralph
from ralph.compose.batch.pacing import Throttle
from ralph.compose.batch.rows import Row
from ralph.compose.fleet import saver
from ralph.compose.fleet.attempt import Attempt
from ralph.compose.fleet.custody import Custody, Superseded
from ralph.compose.fleet.depot import Depot
from ralph.compose.fleet.orders import Order, may_travel
from ralph.compose.fleet.parcels import commit_parcel, read_folder
from ralph.compose.fleet.remote import Remote, locate_remote
from ralph.compose.fleet.states import State, restore
from ralph.loop.target import locate
from ralph.testing import CLEAN, Call

NAMES = st.text(st.sampled_from('ab é"\\\n\t*'), min_size=1, max_size=6)


@settings(max_examples=15)
@given(files=st.dictionaries(NAMES, st.binary(max_size=40), min_size=1, max_size=4))
def test_files_come_back_as_they_were_sent(project, files):
    git = ralph.Repository.find().git

    commit = commit_parcel(git, {f"run/{name}": data for name, data in files.items()}, "Files")

    assert read_folder(git, commit, "run") == files
    assert project.git("for-each-ref", "--format=%(refname)") == "refs/heads/main"


def test_only_the_latest_attempt_can_save(project):
    bare, head = add_remote(project), project.git("rev-parse", "HEAD")
    project.hook("pre-push", "exit 1")
    remote = Remote(ralph.Repository.find(), locate_remote("origin"))
    order = Order("a", "Do it", None, "key", "ralph-only", None, head, {}, None)

    async def race():
        first = await Custody.claim(remote, order, "run", (10, 1))
        await first.save(replace(first.state, head=head), {"journal.jsonl": b"first\n"})
        third = await Custody.claim(remote, order, "run", (10, 3))
        with pytest.raises(Superseded):
            await first.save(first.state, {"journal.jsonl": b"stale\n"})
        with pytest.raises(Superseded):
            await Custody.claim(remote, order, "run", (10, 2))
        assert bare.git("rev-parse", "refs/ralph/fleet/runs/a") == third.commit
        assert bare.git("show", f"{third.commit}:run/journal.jsonl") == "first"
        assert not (await Custody.claim(remote, replace(order, key="other"), "later", (11, 1))).state.head
        assert len({*await asyncio.gather(remote.fleet(), remote.fleet())}) == 1

    asyncio.run(race())


def test_a_long_pass_goes_on_elsewhere_from_its_last_save_with_its_uncommitted_files(project, script, monkeypatch):
    monkeypatch.setattr(saver, "INTERVAL", 0)
    bare, head, saved = add_remote(project), project.git("rev-parse", "HEAD"), []
    order = Order("a", "Do it", None, "key", "ralph-only", None, head, {"checks": ["test -f new.py"]}, None)

    def note_the_state(asked):
        saved.append(bare.git("rev-parse", "refs/ralph/fleet/runs/a"))
        return "Add the file"

    async def work(depot, attempt):
        await depot.remote.fetch(["orders/base"])
        custody = await Custody.claim(depot.remote, order, "run", (1, attempt))
        async with depot.checkout(head, "a") as repository:
            taken = Attempt(order, custody, repository, ralph.Settings(), Throttle(), custody.state.row)
            await taken.run()
            await taken.hand_back()
        return custody.state

    # A worker's sandboxes are inside Ralph's home, which is otherwise hidden from agents.
    looks = [Call("read_file", path="app.py"), Call("run_command", command="git status --short; python -m pytest -q")]
    model = script([[Call("write_file", path="new.py", content="x = 1\n"), *looks], *[note_the_state] * 2], [CLEAN] * 2)
    bare.git("update-ref", "refs/ralph/fleet/orders/base", head)
    with Depot.open(str(bare.root)) as one, Depot.open(str(bare.root)) as two:
        asyncio.run(work(one, 1))
        # As if the first had been killed while it waited for that reply.
        bare.git("update-ref", "refs/ralph/fleet/runs/a", saved[0])
        state = asyncio.run(work(two, 2))

    assert (state.row.state, state.row.model_calls, bare.git("show", f"{state.head}:new.py")) == ("clean", 3, "x = 1")
    assert all(seen in model.asked("developer")[1].last for seen in ("VALUE = 0", "?? new.py", "no tests ran"))
    assert model.asked("developer")[2].body == model.asked("developer")[1].body


@confined
def test_nothing_that_an_agent_wrote_runs_unconfined_when_its_state_arrives(project, tmp_path):
    escaped = tmp_path / "escaped"
    project.commit({"-filter.sh": "cat\n", ".gitattributes": "*.txt filter=mine\n"})
    project.git("switch", "-q", "-c", "theirs")
    project.commit({"-filter.sh": f"touch '{escaped}' 2>/dev/null; cat\n", "note.txt": "Theirs\n"})
    head, tree = project.git("rev-parse", "HEAD", "HEAD^{tree}").split()
    project.git("switch", "-q", "main")
    project.git("config", "filter.mine.smudge", "sh ./-filter.sh")
    state = State("key", "main", "run", (1, 1), Row("x"), head, tree)
    commit = state.commit(ralph.Repository.find().git, {"journal.jsonl": b""}, None)

    asyncio.run(restore(locate(".", "x", ralph.Settings(), create=True), state, commit))

    assert (project.box().read("note.txt"), project.git("rev-parse", "sandbox/x")) == ("Theirs\n", head)
    assert not os.path.exists(escaped)


def test_flags_that_would_loosen_another_machine_do_not_travel():
    loose = {"isolation": "none", "setup": "make", "pass_env": ["KEY"], "agent_command": "sh", "pr": True, "new": 1}

    assert may_travel({**loose, "network": "open"}) == {}
    assert may_travel({"network": "none", "model": "m"}) == {"network": "none", "model": "m"}
