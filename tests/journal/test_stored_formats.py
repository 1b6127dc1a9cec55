"""What users stored with a released version opens whole. Files under `v1/` are never edited."""

import shutil
from dataclasses import MISSING, fields
from pathlib import Path

import ralph
from ralph.agents.builtin.conversation import Conversation
from ralph.agents.builtin.memory import Memory
from ralph.assistant.checkpoints import list_checkpoints
from ralph.assistant.sessions import find_session
from ralph.journal.events import EVENTS
from ralph.journal.journal import Journal
from ralph.journal.status import Status

V1 = Path(__file__).with_name("v1")


def lines(path):
    return path.read_text().count("\n")


def test_run():
    history = Journal(V1 / "run").history
    assert len(list(ralph.read_events(V1 / "run"))) == lines(V1 / "run/journal.jsonl")
    assert (history.iteration, history.ended.outcome, history.model_calls) == (2, ralph.Outcome.CAPPED, 3)
    assert [finding.heading for finding in history.blocking] == ["[app.py:1] Too low"]
    assert history.blocking[0].id == "55cd103116f5"
    assert Status.load(V1 / "run").state == "capped"
    reviewer = Conversation(V1 / f"run/conversations/{history.threads['reviewer'].conversation}.jsonl")
    assert reviewer.reply.raw[0]["thinking"] == "Is it enough?"


def test_sandbox_and_memory(project):
    repository = ralph.Repository.find()
    shutil.copytree(V1 / "sandboxes", repository.state / "sandboxes")
    shutil.copytree(V1 / "memory", Memory(repository).path.parent)
    assert [(each.name, each.branch, each.base) for each in ralph.list_sandboxes(repository)] == [
        ("x", "sandbox/x", "main")
    ]
    known = Memory(repository).read()
    assert (known.facts, known.episodes[0].task) == ({"style": "Tabs"}, "Set the value to three")


def test_session(home):
    shutil.copytree(V1 / "session", home / ".ralph/sessions/0cdb51")
    session = find_session("0cdb51")
    assert (session.turns, [checkpoint.name for checkpoint in list_checkpoints(session)]) == (2, ["start"])
    assert Conversation(session.conversation).reply.text == "It is 3."


def test_fields_that_old_events_must_have(snapshot):
    """A change to an existing line here breaks stored journals. Give a new field a default instead."""
    required = {
        kind: " ".join(f.name for f in fields(event) if f.default is MISSING and f.default_factory is MISSING)
        for kind, event in EVENTS.items()
        if event.stored
    }
    assert required == snapshot
