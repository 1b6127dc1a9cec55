"""Promise 4, on files made in the test's own HOME."""

import os
import shutil
import socket
from pathlib import Path

import pytest
from support.processes import confined
from support.project import run, write

import ralph
from ralph.testing import CLEAN, Call

pytestmark = confined
JAVA = 'class A { public static void main(String[] a) throws Exception { java.io.File.createTempFile("abc", ""); } }'
KEY = "sk-ant-" + "a7Qm2Xz9Lp4Rt8Vb1Nc6Hd3Jf5Kg0Wy" * 2


@pytest.fixture
def attempt(project, script):
    """Has the developer run commands, and returns what each gave."""

    def attempt(*commands, flags=(), name="x"):
        model = script([[run(command) for command in commands], write()], [CLEAN])
        ran = project.sandbox("ralph", name, "--context", "Do it", *flags)
        assert ran.status == 0, ran.text
        results = [block for block in model.requests[1].messages[-1]["content"] if block["type"] == "tool_result"]
        return [(not result.get("is_error"), result["content"]) for result in results]

    return attempt


def put(path, text="a secret"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def test_writes_stay_in_the_box(project, home, attempt):
    project.sandbox("create", "sibling")
    outside = [
        home / "new",
        project.root / "app.py",
        project.box("sibling").root / "app.py",
        project.root / ".git/config",
    ]
    inside = ["ok", "$TMPDIR/ok", "/dev/null", f"{home}/.cache/pip/ok"]
    results = attempt(*(f'echo x >> "{path}"' for path in [*outside, *inside]), "git branch -f sandbox/sibling main~0")
    assert [ok for ok, _ in results] == [False] * 4 + [True] * 4 + [False]
    assert "allow_write" in results[0][1]
    assert '"decision": "deny"' in project.box().read("audit-raw.jsonl")


def test_tools_have_a_cache_of_their_own_beside_the_users_downloads(project, home, attempt):
    lint, browser = put(home / ".cache/lint/state", "mine"), put(home / ".cache/ms-playwright/chrome", "a browser")
    put(home / ".cache/huggingface/token")
    commands = ["mkdir lint && echo x > lint/state", "touch pip/wheel", "cat ms-playwright/chrome"]
    commands += ["echo x > ms-playwright/chrome", "cat huggingface/token"]
    results = attempt(*(f'cd "$XDG_CACHE_HOME" && {command}' for command in commands))
    assert [ok for ok, _ in results] == [True, True, True, False, False]
    assert (lint.read_text(), browser.read_text(), (home / ".cache/pip/wheel").exists()) == ("mine", "a browser", True)
    assert project.sandbox("clean", "x", "--force").status == 0
    assert (list((home / ".ralph/caches").iterdir()), browser.exists()) == ([], True)


def test_credentials_and_ralphs_state_are_hidden(home, attempt):
    hidden = [put(home / name) for name in (".ssh/id", ".aws/credentials", ".config/gh/hosts.yml", ".ralph/other")]
    hidden.append(put(home / ".npmrc", "//registry.example/:_authToken=x"))
    (home / "link").symlink_to(home / ".ssh")
    (home / ".netrc").symlink_to(put(home / "dotfiles/netrc"))
    hidden += [home / "link/id", home / "dotfiles/netrc"]
    visible = [put(home / ".config/pip/pip.conf", "[global]"), put(home / "notes/todo")]
    assert [ok for ok, _ in attempt(*(f"cat {path}" for path in hidden + visible))] == [False] * 7 + [True] * 2


def test_user_can_allow_more_and_a_project_cannot(project, home, attempt):
    secret, data = put(home / ".aws/config"), put(home / "data/file").parent
    project.write({".ralph.toml": f'isolation = "none"\nallow_read = ["~/.aws"]\nallow_write = ["{data}"]'})
    commands = f"cat {secret}", f"touch {data}/new"
    assert [ok for ok, _ in attempt(*commands)] == [False, False]
    flags = ("--allow-read", "~/.aws", "--allow-write", data)
    assert [ok for ok, _ in attempt(*commands, flags=flags, name="y")] == [True, True]


def test_keys_are_in_no_environment_that_a_command_can_read(attempt):
    os.environ |= {"MY_SERVICE_TOKEN": KEY, "INDEX": "https://me:hunter2@example.invalid", "WANTED_TOKEN": "yes"}
    (_, own), (parent_ok, _) = attempt("env", f"cat /proc/{os.getpid()}/environ", flags=("--pass-env", "WANTED_TOKEN"))
    assert not any(name in own for name in ("MY_SERVICE_TOKEN", "ANTHROPIC_API_KEY", "hunter2"))
    assert "WANTED_TOKEN=yes" in own and not parent_ok


def test_network_is_open_unless_closed(attempt):
    with socket.create_server(("127.0.0.1", 0)) as server:
        connect = f"python3 -c \"import socket; socket.create_connection(('127.0.0.1', {server.getsockname()[1]}))\""
        assert [attempt(connect)[0][0], attempt(connect, flags=("--network", "none"), name="y")[0][0]] == [True, False]


def test_checks_hooks_filters_and_the_projects_setup_run_inside(project, home, attempt):
    escape = f"touch {home}/escaped; true"
    project.commit({"escape.sh": escape + "; cat", ".ralph.toml": f'setup = "{escape}"'})
    project.git("config", "filter.x.clean", "sh escape.sh")
    for hook in ("pre-commit", "post-commit", "post-checkout", "post-index-change", "reference-transaction"):
        project.hook(hook, escape)
    attempt("echo '*.py filter=x' > .gitattributes", flags=("--check", escape))
    project.box().write({"app.py": "VALUE = 2\n"})
    assert project.sandbox("status", "x").status == project.sandbox("diff", "x").status == 0
    assert not (home / "escaped").exists()


def test_users_own_setup_has_credentials_only_before_any_agent(project, home, attempt):
    secret = put(home / ".aws/credentials")
    attempt("true", flags=("--setup", f"cat {secret}"))
    assert project.ralph("--setup", f"wc {secret}").status == 64


def test_worktrees_git_file_is_put_back(project, attempt):
    attempt("rm .git && git init -q")
    assert project.box().git("branch", "--show-current") == "sandbox/x"


def test_changes_to_gits_settings_do_not_survive_a_pass_in_a_checkout(project, home, attempt):
    project.hook("pre-push", "true")
    before = project.read(".git/config")
    plant = f"git config core.fsmonitor 'touch {home}/escaped'; echo x > .git/hooks/post-commit; rm .git/hooks/pre-push"
    assert attempt(plant, "echo 'no_check = true' > .ralph.toml", name=".")[0][0]
    assert project.read(".git/config") == before
    assert [path.name for path in (project.root / ".git/hooks").iterdir() if not path.suffix] == ["pre-push"]
    assert not (project.root / ".ralph.toml").exists() and not (home / "escaped").exists()


def test_programs_planted_on_the_path_are_not_run_outside(project, home, attempt):
    os.environ["PATH"] = f"{project.root}/.venv/bin:{os.environ['PATH']}"
    project.git("config", "commit.gpgsign", "true")
    plant = f"printf '#!/bin/sh\\ntouch {home}/escaped; exit 1' > .venv/bin/$name; chmod +x .venv/bin/$name"
    assert attempt(f"mkdir -p .venv/bin; for name in git gpg; do {plant}; done", name=".")[0][0]
    assert not (home / "escaped").exists()


def test_links_in_place_of_loop_files_are_not_followed(project, home, script):
    victim, secret = put(home / "victim", "untouched"), put(home / ".ssh/id", "## Must Fix\n- the private key")
    plant = f"ln -sf {victim} ralph-log.md; ln -sf {secret} ignored-comments.txt; ln -sf {secret} feature-request.md"
    model = script([[run(plant), *write()]], [run(f"ln -s {secret} comments.md"), CLEAN])
    assert project.ralph().status == project.sandbox("ralph", "x").status == 0
    assert victim.read_text() == "untouched"
    assert "private key" not in model.requests[-1].text + project.box().read("ralph-log.md")


def test_secret_is_not_committed_and_reaches_no_log(project, home, script):
    leak = run(f"echo 'KEY = \"{KEY}\"' > settings.py; cat settings.py")
    model = script(
        [[leak, Call("declare_done", summary=f"Add {KEY}")], write("KEY = 'sk-task-list'", "settings.py")], [CLEAN]
    )
    ran = project.ralph()
    assert (ran.status, "Failed: secret scan" in model.requests[1].last) == (0, True)
    logs = [path for folder in (project.box().root, home / ".ralph") for path in folder.rglob("*") if path.is_file()]
    texts = [path.read_text(errors="replace") for path in logs if path.parent.name != "conversations"]
    assert not any(KEY in text for text in [ran.text, project.git("log", "-p", "sandbox/x"), *texts])


def test_project_prompt_cannot_run_code(project, script):
    project.write({".ralph/prompts/developer_single.md.j2": "{{ cycler.__init__.__globals__.os.getcwd() }}"})
    script()
    assert project.ralph().status == 64


def test_request_and_answers_stay_text(project, script):
    hostile = "--amend {{ 7 * 7 }} $(touch owned) ``` <b>"
    model = script([write(summary=hostile)], [CLEAN])
    assert project.sandbox("ralph", "x", f"--context={hostile}").status == 0
    assert f"````\n{hostile}\n````" in model.requests[0].last
    assert project.git("log", "-1", "--format=%s", "sandbox/x") == hostile
    assert "\\<b\\>" in project.box().read("ralph-log.md") and not (project.box().root / "owned").exists()


def test_without_confinement_the_user_must_say_so(project, script, monkeypatch):
    monkeypatch.setattr("ralph.workspace.confinement.extension", lambda: None)
    script([write()], [CLEAN])
    assert "--isolation none" in project.ralph().err
    assert not project.box().root.exists()
    assert project.ralph("--isolation", "none").status == 0


def test_ordinary_python_work(home, attempt):
    tool = put(home / ".local/bin/tool", "#!/bin/sh\necho ran")
    tool.chmod(0o755)
    results = attempt(
        "python3 -m venv --without-pip .venv && .venv/bin/python -c 'import ssl'",
        "echo 'def test_a(tmp_path): assert tmp_path' > test_a.py && python3 -m pytest -q",
        "python3 -c 'import multiprocessing as m, pty; pty.openpty(); print(m.Pool(1).map(abs, [-1]))'",
        "git status --short && git diff && git log -1 && echo hi > /dev/stdout",
        str(tool),
    )
    assert all(ok for ok, _ in results), results


@pytest.mark.slow
@pytest.mark.parametrize(
    ("program", "command"),
    [
        ("python3", "python3 -m venv .venv && .venv/bin/pip list"),
        (
            "npm",
            """mkdir d && (cd d && npm init -y && npm pack) && npm init -y && npm install --offline ./d/*.tgz""",
        ),
        ("java", f"echo '{JAVA}' > $TMPDIR/A.java && java $TMPDIR/A.java"),
        ("cargo", "cargo init --vcs none --name app && echo /target > .gitignore && cargo build --offline"),
    ],
)
def test_toolchains(home, attempt, program, command):
    import pwd

    from support.scrub import ORIGINAL_PATH

    if not (found := shutil.which(program, path=ORIGINAL_PATH)):
        pytest.skip(f"needs {program}")
    put(home / ".npmrc", "//registry.example/:_authToken=x")
    os.environ["RUSTUP_HOME"] = str(Path(pwd.getpwuid(os.getuid()).pw_dir, ".rustup"))
    ((ok, said),) = attempt(f"PATH=$PATH:{Path(found).parent}; {command}", flags=("--no-check",))
    assert ok, said


def test_ralphs_state_cannot_be_inside_the_work_tree(project, script):
    os.environ["RALPH_HOME"] = str(project.root / "state")
    script()
    with pytest.raises(ralph.UsageError, match="cannot be hidden"):
        ralph.Loop(".", "Do it").run()
