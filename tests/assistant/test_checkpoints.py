"""Sessions and checkpoints."""

import json
import os
from itertools import pairwise

from support.project import run
from support.tools import ask, edit, put, read

from ralph.assistant.sessions import list_sessions


def checkpoint(project, *arguments):
    return project.run("ralph", "checkpoint", *arguments)


def names(project):
    return [each["name"] for each in checkpoint(project, "list", "--json").json]


def replies(request):
    return [turn["content"][0].get("text") for turn in request.messages if turn["role"] == "assistant"]


def age(session, days):
    path = session.folder / "meta.json"
    path.write_text(json.dumps({**json.loads(path.read_text()), "updated": session.updated - days * 86400}))


def test_a_session_is_resumed_only_when_asked_and_hears_of_the_users_edits(project, script):
    model = script(["FIRST", "SECOND", "Third.", "Fourth."])
    first = ask(project, "--json").json["session"]
    ask(project)
    project.write({"app.py": "VALUE = 7\n"})
    ask(project, "--resume")
    assert project.run("ralph", "And again", "--resume", first[:5]).status == 0
    assert list(map(replies, model.requests[1:])) == [[], ["SECOND"], ["FIRST"]]
    assert "M app.py" in model.requests[2].last
    assert first in project.run("ralph", "sessions", "list").out
    assert "Agent: Fourth." in project.run("ralph", "sessions", "show", first).out


def test_saving_a_turn_only_appends_that_turn(project, script):
    seen = []

    def answer(request):
        (session,) = list_sessions()
        seen.append((session.turns, session.conversation.read_bytes()))
        return read("app.py") if len(seen) < 30 else "Done."

    script(answer)
    assert ask(project).status == 0
    turns, files = zip(*seen, strict=True)
    growth = [len(later) - len(earlier) for earlier, later in pairwise(files) if later.startswith(earlier)]
    assert turns == tuple(range(30)) and len(growth) == 29 and max(growth) - min(growth) < 5


def test_old_sessions_are_cleaned_but_checkpoints_need_force(project, script):
    script(["One.", "Two.", "Three.", "Four."])
    for flags in ([], ["--checkpoint", "keep"], []):
        ask(project, *flags)
    recent, pinned, old = list_sessions()
    for session, days in ((recent, 10), (pinned, 40), (old, 40)):
        age(session, days)
    ask(project)
    assert not old.folder.exists() and recent.folder.exists()
    cleaned = project.run("ralph", "sessions", "clean", "--older-than", "5", "--json").json
    assert cleaned == {"removed": [recent.id], "kept": [pinned.id]}
    assert "Removed 1 session" in project.run("ralph", "sessions", "clean", "--force").out
    assert pinned.id not in project.git("for-each-ref") and len(list_sessions()) == 1


def test_a_damaged_session_hides_no_other_and_is_named(project, script):
    script(["One.", "Two."])
    broken, fine = (ask(project, "--json").json["session"] for _ in range(2))
    (list_sessions()[1].folder / "meta.json").write_text("{")
    assert [each["id"] for each in project.run("ralph", "sessions", "list", "--json").json] == [fine]
    assert "is damaged" in project.run("ralph", "sessions", "show", broken).err


def test_a_revert_covers_what_a_command_changed_and_can_itself_be_reverted(project, script):
    project.write({"draft.txt": "mine\n", "staged.txt": "staged\n"})
    project.git("add", "staged.txt")
    before = project.git("status", "--short")
    model = script([run("rm draft.txt; echo x > new.txt; chmod +x app.py"), "CHANGED", "One.", "Two."])
    assert ask(project, "--no-confirm", "--checkpoint", "baseline").status == 0
    after = project.git("status", "--short")
    project.git("gc", "-q", "--prune=now")
    assert checkpoint(project, "revert", "baseline").status == 0
    assert (project.git("status", "--short"), project.read("draft.txt")) == (before, "mine\n")
    ask(project, "--resume")
    assert "new.txt" in checkpoint(project, "show", "2").out and names(project)[0].startswith("before-revert-")
    assert checkpoint(project, "revert", "2").status == 0 and project.git("status", "--short") == after
    ask(project, "--resume")
    assert ["CHANGED" in replies(request) for request in model.requests[2:]] == [False, True]


def test_files_only_keeps_the_conversation_and_tells_the_model(project, script):
    model = script([edit("app.py", "0", "1"), "CHANGED", "Oh."])
    assert checkpoint(project, "create", "start").status == 0
    ask(project, "--resume")
    assert checkpoint(project, "revert", "1", "--files-only").status == 0 and project.read("app.py") == "VALUE = 0\n"
    ask(project, "--resume")
    assert "CHANGED" in replies(model.requests[2]) and "M app.py" in model.requests[2].last


def test_a_revert_deletes_no_file_that_either_gitignore_covers(project):
    project.write({".gitignore": ".env\n", ".env": "mine"})
    checkpoint(project, "create", "start")
    project.write({".gitignore": "data/\n", "data/big.csv": "1,2", "new.py": ""})
    assert checkpoint(project, "revert", "start").status == 0
    assert [project.read(name) for name in (".gitignore", ".env", "data/big.csv")] == [".env\n", "mine", "1,2"]
    assert not (project.root / "new.py").exists()


def test_automatic_checkpoints_come_before_each_destructive_step_that_follows_a_change(project, script):
    model = script([run("true"), put("app.py", "1\n"), put("new.txt", "x"), run("rm app.py"), "Done.", "Again."])
    assert ask(project, "--no-confirm", "--auto-checkpoint").status == 0
    assert names(project) == ["before-run-turn-4", "before-run-turn-1"]
    checkpoint(project, "revert", "before-run-turn-4")
    assert project.read("app.py") == "1\n"
    assert ask(project, "--resume").status == 0 and "Not run" in model.requests[-1].last


def test_a_checkpoint_commits_past_the_threshold_and_only_the_sessions_files(project, script):
    project.commit({".ralph.toml": "[checkpoints]\ngit_commit = true\ngit_commit_threshold = 1\n"})
    project.write({"README.md": "the user's own edit\n"})
    script([put("a", "a"), "One.", put("b", "b"), "Two.", run("touch c d"), "Three."])
    ask(project)
    assert checkpoint(project, "create", "few", "--json").json["git_sha"] is None
    ask(project, "--resume")
    assert checkpoint(project, "create", "many", "--json").json["git_sha"] == project.git("rev-parse", "HEAD")
    assert project.git("show", "--name-only", "--format=%s").split("\n") == [
        "ralph checkpoint: many (turn 4)",
        "",
        "a",
        "b",
    ]
    assert "*git" in checkpoint(project, "list").out
    ask(project, "--resume", "--no-confirm", "--auto-checkpoint")
    assert project.git("status", "--short") == "M README.md"


def test_a_name_is_found_in_an_earlier_session_and_from_elsewhere_by_id(project, script, tmp_path):
    script([edit("app.py", "0", "1"), "One.", "Two."])
    id = ask(project, "--checkpoint", "baseline", "--json").json["session"]
    ask(project)
    assert checkpoint(project, "show", "baseline", "--json").json["session"] == id
    assert "no checkpoint nope" in checkpoint(project, "revert", "nope").err
    os.chdir(tmp_path)
    assert checkpoint(project, "revert", "1", "--session", id).status == 0 and project.read("app.py") == "VALUE = 0\n"


def test_carrying_on_does_not_move_the_starting_checkpoint(project, script):
    script([edit("app.py", "0", "1"), "Done."])
    assert [ask(project, "--checkpoint", "start", "--max-turns", "1").status for _ in range(2)] == [1, 0]
    assert names(project) == ["start"]
