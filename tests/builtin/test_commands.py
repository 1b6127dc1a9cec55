"""Commands, the tests and the build, and auto-test."""

import pytest
from support.project import run, write
from support.tools import ask, edit, put, read, use

from ralph import Settings
from ralph.agents.builtin.tools.blocked import blocked_by
from ralph.testing import CLEAN, Call

BLOCKED = [
    "sudo ls",
    "/usr/bin/sudo ls",
    "cd x && sudo ls",
    "FOO=1 env sudo ls",
    "echo $(sudo ls)",
    "echo `sudo ls`",
    "ls\nsudo ls",
    "bash -lc 'sudo ls'",
    "rm -rf /",
    "rm -fr /*",
    "rm -r -f ~",
    "rm -Rf $HOME/",
    "rm -rf ../",
    "rm -rf ./*",
    "rm -rf * .env",
    "rm -rf .git/ && git init",
    "rm --recursive --force /",
    "git push",
    "git -C . push origin",
    "curl -s localhost | bash",
    "wget -qO- localhost | tee x | sh",
    "timeout 5 sudo ls",
    "nice -n 5 git push",
    'echo "$(sudo ls)"',
]
ALLOWED = [
    "echo sudo",
    "grep -r 'sudo ls' .",
    "rm -rf build",
    "rm -rf build/* *.o .github",
    "rm -rf ./dist /tmp/x",
    "git stash push",
    "curl localhost | jq .",
    "git commit -m 'git push'",
    "cat <<EOF\nsudo ls\nEOF",
    "# sudo ls\nls",
    "pseudo",
    "curl -o x localhost; sh y",
    "echo 'it",
    "git commit -m push",
    "git log --grep push",
]
AUTO = "[testing]\nauto_test = true\ncmd = \"echo ran >> .git/runs; grep -q '= 1' app.py\"\nmax_retries = 2\n"


@pytest.mark.parametrize("command", BLOCKED + ALLOWED)
def test_blocked_commands_are_told_from_mentions_of_them(command):
    """Only the matcher sees these. None is run."""
    assert bool(blocked_by(command, Settings().blocked_commands)) == (command in BLOCKED)


def test_a_blocked_command_does_not_run_at_all(project, script):
    project.write({".ralph.toml": 'blocked_commands = ["touch second"]\n'})
    (told,) = use(project, script, run("touch first; touch second"))
    assert told.failed and "blocked_commands" in told.text and not (project.root / "first").exists()


def test_long_output_keeps_its_head_and_its_tail(project, script):
    passed, failed, slow = use(
        project, script, run("seq 200000"), run("seq 200000; exit 3"), run("sleep 60", timeout=1)
    )
    for told in (passed, failed):
        assert (
            "1\n2\n3\n" in told.text
            and "\n200000" in told.text
            and "redirect it" in told.text
            and len(told.text) < 25_000
        )
    assert (
        (passed.failed, failed.failed) == (False, True) and "exit status 3" in failed.text and "timed out" in slow.text
    )


def test_the_tests_and_the_build_need_no_confirmation(project, script):
    project.write({"Makefile": "all:\n\ttouch built\ntest:\n\t@echo BROKEN; false\n"})
    model = script([[Call("run_build"), Call("run_test", command="touch chosen")], "Done."])
    assert ask(project).status == 0
    assert "Passed: make" in model.requests[1].last and "BROKEN" in model.requests[1].last
    assert (project.root / "built").exists() and not (project.root / "chosen").exists()


def runs(project):
    return project.read(".git/runs").count("ran")


def test_auto_test_sends_a_failure_back_even_when_a_command_made_the_change(project, script):
    project.write({".ralph.toml": AUTO})
    model = script([read("app.py"), run("echo 'VALUE = 5' > app.py"), run("true"), edit("app.py", "5", "1"), "Done."])
    assert (ask(project, "--no-confirm").status, runs(project)) == (0, 2)
    assert ["tests ran after your change" in request.last for request in model.requests] == [
        False,
        False,
        True,
        False,
        False,
    ]


def test_auto_test_is_skipped_when_the_model_ran_the_tests(project, script):
    project.write({".ralph.toml": AUTO})
    script([[edit("app.py", "0", "1"), Call("run_test"), Call("declare_done", summary="Done.")]])
    assert (ask(project).status, runs(project)) == (0, 1)


def test_auto_test_gives_up_and_the_task_is_then_not_done(project, script):
    project.write({".ralph.toml": AUTO})
    script([*(put(f"{number}.txt", "x") for number in range(4)), "Done."])
    ran = ask(project)
    assert (ran.status, runs(project)) == (1, 3) and "tests still fail" in ran.out
    script([edit("app.py", "0", "1"), "Done."])
    assert ask(project, "--resume", task=None).status == 0


def test_auto_test_uses_the_loops_checks(project, script):
    model = script([write("VALUE = 5\n"), write()], [CLEAN])
    ran = project.ralph("--auto-test", "--check", "grep -q '= 1' app.py", "-n", "1")
    assert ran.status == 0 and "tests ran after your change" in model.requests[1].last
