import json
import shutil
import sys

import pytest
from support.project import run, write

from ralph.testing import CLEAN, Call, review

TEST = "from app import VALUE\n\ndef test_value():\n    assert VALUE {}\n"


def test_check_has_a_folder_and_paths_that_trigger_it(project, script):
    project.commit({"web/index.js": "", "api/here": ""})
    project.write({".ralph.toml": """
        [[checks]]
        command = "false"
        paths = ["web/**"]
        [[checks]]
        command = "test -f here"
        folder = "api"
        paths = ["**/*.py"]
    """})  # fmt: skip
    script([write()], [CLEAN])
    assert [check["status"] for check in project.ralph("--json").json["checks"]] == ["skipped", "passed"]


def test_check_that_times_out_fails(project, script):
    project.write({".ralph.toml": 'checks = [{command = "sleep 60", timeout = 0.2}]'})
    script([write()])
    assert "timed out" in project.ralph("-n", 1, "--json").json["checks"][0]["output"]


def test_flake_is_told_to_the_reviewer_and_the_user(project, script):
    project.write({".ralph.toml": """checks = [{command = 'test -f $TMPDIR/f || ! touch $TMPDIR/f', retries = 1}]"""})
    model = script([write()], [CLEAN])
    ran = project.ralph()
    assert (ran.status, "is flaky" in ran.out.split("Clean.")[1]) == (0, True)
    assert "so it is flaky" in model.requests[-1].last


def test_detected_check_gates_the_review(project, script):
    project.commit({"pyproject.toml": "", "test_app.py": TEST.format("< 5")})
    model = script([write("VALUE = 9\n"), write()], [CLEAN])
    assert project.ralph().status == 0
    assert "assert 9 < 5" in model.requests[1].last


def test_detected_check_that_fails_on_the_base_stops_before_any_model_call(project, script):
    project.commit({"pyproject.toml": "", "test_app.py": TEST.format("> 5")})
    model = script([write()], [CLEAN])
    ran = project.ralph()
    assert (ran.status, model.requests) == (64, [])
    assert all(way in ran.err for way in ("--setup", "--check", "--no-check"))
    assert project.ralph("--no-check").status == 0


def test_detected_check_that_only_the_change_breaks_is_a_failed_check(project, script):
    project.commit({"pyproject.toml": "", "test_app.py": TEST.format("< 5")})
    project.sandbox("create", "x")
    project.box().write({"app.py": "VALUE = 10\n"})
    script()
    assert project.sandbox("ralph", "x", "--review", "-n", 1).status == 1


@pytest.mark.parametrize(
    ("files", "command"),
    [
        ({"Cargo.toml": "", "package.json": '{"scripts": {"test": "x"}}'}, "cargo test"),
        ({"go.mod": ""}, "go test ./..."),
        ({"package.json": '{"scripts": {"test": "vitest"}}', "pnpm-lock.yaml": ""}, "pnpm test"),
        ({"package.json": r'{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}'}, None),
        ({"setup.py": "", "src/a.py": "", "tests/test_a.py": ""}, "PYTHONPATH=src python3 -m pytest -q"),
        ({"pyproject.toml": "", "Makefile": "test: build\n"}, "make test"),
    ],
)
def test_detection(project, files, command):
    from ralph.workspace.detection import detect_check
    from ralph.workspace.git import Git

    project.commit(files)
    assert getattr(detect_check(Git(project.root), "HEAD"), "command", None) == command


def test_hook_that_rejects_is_a_failed_check(project, script):
    project.hook("pre-commit", "git diff --cached | grep TODO && { echo No TODOs; exit 1; }; exit 0")
    model = script([write("TODO\n"), write()], [CLEAN])
    assert project.ralph().status == 0
    assert "Failed: pre-commit hook" in model.requests[1].last and "No TODOs" in model.requests[1].last
    assert project.git("rev-list", "--count", "main..sandbox/x") == "1"


def test_hook_that_rewrites_is_retried_once(project, script):
    project.hook("pre-commit", "grep -q formatted app.py || { echo '# formatted' >> app.py; exit 1; }")
    model = script([write()], [CLEAN])
    assert project.ralph().status == 0
    assert project.git("show", "sandbox/x:app.py") == "VALUE = 1\n# formatted"
    assert "+# formatted" in model.requests[1].last


def test_hook_may_stash_and_add_without_touching_real_refs(project, script):
    project.hook(
        "pre-commit",
        "git stash store $(git stash create) && echo x > made && git add made",
    )
    script([write()], [CLEAN])
    assert project.ralph("-n", 1).status == 0
    assert (project.git("stash", "list"), project.git("show", "sandbox/x:made")) == ("", "x")


def test_developer_can_satisfy_a_message_hook(project, script):
    project.hook("commit-msg", 'grep -q "^feat: " "$1" && echo "Signed-off-by: hook" >> "$1"')
    script([write(), "feat: raise the value"], [CLEAN])
    assert project.ralph().status == 0
    assert project.git("log", "-1", "--format=%B", "sandbox/x") == "feat: raise the value\nSigned-off-by: hook"


def signing_key(project, home, passphrase):
    import shutil
    import subprocess

    if not shutil.which("ssh-keygen"):
        pytest.skip("needs ssh-keygen")
    (home / ".ssh").mkdir()
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", passphrase, "-f", home / ".ssh/key"], check=True)
    for key, value in {"commit.gpgsign": "true", "gpg.format": "ssh", "user.signingkey": home / ".ssh/key"}.items():
        project.git("config", key, str(value))


def test_commits_are_signed_with_a_key_that_agents_cannot_read(project, script, home):
    signing_key(project, home, "")
    script([write()], [CLEAN])
    project.ralph()
    assert "gpgsig" in project.git("cat-file", "commit", "sandbox/x")


def test_passphrase_prompt_does_not_hang_the_run(project, script, home):
    signing_key(project, home, "a passphrase")
    script([write()], [CLEAN])
    ran = project.ralph()
    assert (ran.status, "commits are unsigned" in ran.out) == (0, True)


def test_background_server_lives_until_the_pass_ends(project, script):
    start = run("(while :; do date +%s%N > $TMPDIR/new; mv $TMPDIR/new $TMPDIR/beat; sleep 0.02; done) & sleep 0.1")
    beating = "a=$(cat $TMPDIR/beat); sleep 0.3; test $a != $(cat $TMPDIR/beat)"
    script([start, [run(beating), *write()[:1], Call("declare_done")]], [CLEAN])
    assert project.ralph("--check", f"! {{ {beating}; }}", "-n", 1).status == 0


def test_nested_repository_goes_back_to_the_developer(project, script):
    make = (
        "git init -q lib && cd lib && echo x > a.py && git add . && git -c user.name=a -c user.email=a@b commit -qm a"
    )
    model = script([[run(make), Call("declare_done")], [run("rm -rf lib/.git"), Call("declare_done")]], [CLEAN])
    assert project.ralph().status == 0
    assert "lib is a git repository" in model.requests[1].last
    assert project.git("show", "sandbox/x:lib/a.py") == "x"


def test_pass_that_changes_only_ignored_files_is_checked_again(project, script):
    project.commit({".gitignore": "broken\n"})
    script([write(), run("touch broken"), "DISPUTE 1: it is right"], [review(["Wrong"]), CLEAN])
    ran = project.ralph("--check", "test ! -f broken", "-n", 2, "--json")
    assert (ran.status, ran.json["checks"][0]["status"]) == (1, "failed")


def test_later_command_runs_the_checks_again(project, script):
    project.commit({".gitignore": "broken\n"})
    script([write(), "Nothing to do here"], [CLEAN])
    assert project.ralph("--check", "test ! -f broken").status == 0
    project.box().write({"broken": ""})
    assert project.ralph("-n", 1).status == 1


def test_detected_check_uses_the_main_checkouts_virtualenv_on_the_sandboxs_files(project, script):
    project.commit({"pyproject.toml": "", "test_app.py": TEST.format("< 5")})
    project.write({".venv/bin/python": f'#!/bin/sh\necho in the venv\nexec {sys.executable} "$@"\n'})
    project.write({".venv/bin/pytest": ""})
    (project.root / ".venv/bin/python").chmod(0o755)
    script([write("VALUE = 9\n")])
    (result,) = project.ralph("-n", 1, "--json").json["checks"]
    assert "in the venv" in result["output"] and "assert 9 < 5" in result["output"]


@pytest.mark.skipif(not shutil.which("npm"), reason="needs npm")
@pytest.mark.parametrize(("flags", "status"), [((), 0), (("--setup", ""), 64)])
def test_packages_that_the_main_checkout_has_are_installed(project, script, flags, status):
    manifest = {"scripts": {"test": "node -e \"require('one')\""}, "dependencies": {"one": "file:vendor/one"}}
    project.commit({"package.json": json.dumps(manifest), "vendor/one/package.json": "{}", "vendor/one/index.js": ""})
    (project.root / "node_modules").mkdir()
    script([write()], [CLEAN])
    assert project.ralph(*flags).status == status
    assert project.git("diff", "--name-only", "main", "sandbox/x") == ("" if status else "app.py")


def test_failed_install_that_nobody_asked_for_is_only_reported(project, script):
    project.commit({"package.json": "not JSON"})
    (project.root / "node_modules").mkdir()
    script([write()], [CLEAN])
    assert "`npm install" in project.sandbox("create", "y").err
    result = project.ralph("--json").json
    assert result["clean"] and "`npm install" in result["notices"][0]


def test_review_runs_a_detected_check_once(project, script):
    project.commit({"Makefile": "test:\n\t@echo run >> runs\n", ".gitignore": "runs\n"})
    project.write({"app.py": "VALUE = 1\n"})
    script([], [CLEAN])
    result = project.sandbox("ralph", ".", "--review", "--json").json
    assert (result["clean"], result["checks"][0]["status"], project.read("runs")) == (True, "passed", "run\n")
