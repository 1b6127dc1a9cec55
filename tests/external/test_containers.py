"""The container path, under real podman, with an image made from this machine's own programs."""

import json
import os
import re
import shutil
import socket
import subprocess
import tarfile
from pathlib import Path

import pytest
from support.clis import PROGRAMS, shell
from support.processes import start, wait_for
from support.project import run, write
from support.scrub import ORIGINAL_PATH

from ralph import events
from ralph.testing import CLEAN, Call, review

pytestmark = pytest.mark.slow
IMAGE = "localhost/ralph-test:latest"
PODMAN = ["--isolation", "podman", "--sandbox-image", IMAGE]
TOOLS = "sh bash env git grep cut sleep rm cat ls touch mkdir id setsid rg".split()


def podman(*arguments):
    return subprocess.run(["podman", *arguments], capture_output=True, text=True, check=True).stdout.strip()


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    """Podman's variables, for a store of the tests' own that holds the image."""
    if not all(shutil.which(name, path=ORIGINAL_PATH) for name in ("podman", "runc", "ldd")):
        pytest.skip("podman is not installed: run .ci/setup/00-system.sh")
    folder = tmp_path_factory.mktemp("podman")
    (folder / "containers.conf").write_text(
        '[containers]\ndefault_ulimits = ["nofile=1024:1024", "nproc=1024:1024"]\n[engine]\nruntime = "runc"\n'
    )
    (folder / "storage.conf").write_text(
        f'[storage]\ndriver = "overlay"\ngraphroot = "{folder}/store"\nrunroot = "{folder}/run"\n'
    )
    env = {"CONTAINERS_CONF": f"{folder}/containers.conf", "CONTAINERS_STORAGE_CONF": f"{folder}/storage.conf"}
    # Without root, these two say where the store is.
    env |= dict.fromkeys(("XDG_DATA_HOME", "XDG_RUNTIME_DIR"), str(folder))
    programs = [path for path in (*(Path("/usr/bin", name) for name in TOOLS), PROGRAMS / "claude") if path.exists()]
    linked = subprocess.run(["ldd", *programs], capture_output=True, text=True).stdout
    with tarfile.open(folder / "image.tar", "w", dereference=True) as image:
        for program in programs:
            image.add(program, f"bin/{program.name}")
        for library in set(re.findall(r"(/\S+) \(0x", linked)):
            image.add(library)
        temporary = tarfile.TarInfo("tmp")
        temporary.type, temporary.mode = tarfile.DIRTYPE, 0o1777
        image.addfile(temporary)
    for step in (["import", folder / "image.tar", IMAGE], ["run", "--rm", "--network=none", IMAGE, "/bin/id"]):
        done = subprocess.run(["podman", *step], env={"PATH": ORIGINAL_PATH, **env}, capture_output=True, text=True)
        if done.returncode:
            pytest.skip(f"podman cannot run containers here: {done.stderr}")
    yield env
    # The second ends the process that holds the user namespace, without root.
    for step in (["rmi", "--force", IMAGE], ["system", "migrate"]):
        subprocess.run(["podman", *step], env={"PATH": ORIGINAL_PATH, **env}, capture_output=True)


@pytest.fixture(autouse=True)
def containers(engine, home):
    os.environ.update(engine, SANDBOX_DOCKER_NETWORK="none", PATH=f"{os.environ['PATH']}:/usr/sbin")
    yield
    podman("rm", "--all", "--force", "--time=0")


def test_main_job_runs_tools_checks_and_hooks_in_the_container(project, script, home):
    (home / "private").write_text("PRIVATE")
    os.environ["SOME_TOKEN"] = "a-secret-of-the-users"
    project.hook("pre-commit", "git diff --cached --name-only | grep -q app.py && test ! -e /usr/bin/python3")
    look = run(f"cat {home}/private; env; git log --format=%s; touch /tmp/kept made '{project.root}/.git/planted'")
    search = Call("search_codebase", pattern="VALUE")
    model = script([look, search, write(), write("VALUE = 2\n")], [review(["[app.py:1] Too low"]), CLEAN])
    ran = project.ralph(*PODMAN, "--check", "test -e /tmp/kept")

    assert ran.status == 0, ran.text
    seen = model.requests[1].last
    assert "Change" in seen and "Read-only file system" in seen
    assert not re.search("PRIVATE|SOME_TOKEN|ANTHROPIC", seen)
    assert "app.py" in model.requests[2].last
    assert (project.box().root / "made").stat().st_uid == os.getuid()
    name = project.ralph(*PODMAN, "--print-name").out.strip()
    assert re.fullmatch("ralph-builtin-x-[0-9a-f]{8}", name) and podman("ps", "-a", "--format={{.Names}}") == name


def test_timeout_and_the_end_of_a_pass_end_processes_inside(project, script):
    stubborn = run("trap '' TERM; setsid sleep 901 & sleep 902", timeout=3)
    processes = run("cat /proc/[0-9]*/cmdline")
    model = script([stubborn, run("sleep 903 >/dev/null 2>&1 &"), processes, write()], [processes, CLEAN])
    assert project.ralph(*PODMAN).status == 0

    assert "timed out" in model.requests[1].last
    assert re.findall(r"90\d", model.requests[3].last.split("cmdline")[0]) == ["903"]
    assert "sleep" in model.requests[5].last and "sleep903" not in model.requests[5].last


def test_kill_9_ends_the_command_inside(project, script):
    script([run("touch started; sleep 904")])
    process = start(project, *PODMAN)
    wait_for((project.box().root / "started").exists)
    process.kill()
    process.communicate()
    name = podman("ps", "--format={{.Names}}")
    wait_for(lambda: "904" not in podman("exec", name, "sh", "-c", "cat /proc/[0-9]*/cmdline; true"))
    assert "infinity" in podman("exec", name, "cat", "/proc/1/cmdline")


def test_container_lives_on_until_its_work_tree_is_another(project, script):
    script(lambda request: write(f"VALUE = {len(request.text)}\n"), lambda request: CLEAN)
    first = "touch /tmp/kept"
    assert project.ralph(*PODMAN, "--check", first).status == 0
    podman("stop", "--all", "--time=0")
    assert project.ralph(*PODMAN, "--check", "test -e /tmp/kept").status == 0

    project.sandbox("clean", "x", "--force")
    assert project.ralph(*PODMAN, "--check", "test ! -e /tmp/kept && test -e app.py").status == 0
    project.sandbox("clean", "x", "--force")
    assert project.sandbox("ralph", "y", "--context", "Raise it", *PODMAN, "--check", "true").status == 0
    assert re.fullmatch(r"ralph-builtin-y-\w{8}", podman("ps", "--all", "--format={{.Names}}"))


def test_claude_runs_inside_with_the_login_made_there(project, real, home):
    look = shell("claude", "ls /usr/bin/python3; echo 'VALUE = 1' > app.py")
    again = shell("claude", "echo 'VALUE = 2' > app.py")
    model = real("claude", [look, "One", again, "Two"], [review(["[app.py:1] Too low"]), CLEAN])
    del os.environ["ANTHROPIC_API_KEY"]
    (home / "bin/claude").unlink()
    flags = [*PODMAN, "--sandbox-network", "host", "--agent", "claude"]
    login = {
        "accessToken": "made-inside",
        "refreshToken": "r",
        "expiresAt": 4102444800000,
        "scopes": ["user:inference"],
    }
    os.environ["CLAUDE_CODE_CMD"] = "sh"
    save = f"mkdir .claude; echo '{json.dumps({'claudeAiOauth': login})}' > ~/.claude/.credentials.json"
    assert project.ralph(*flags, "--login", "--", "-c", save).status == 0
    del os.environ["CLAUDE_CODE_CMD"]
    ran = project.ralph(*flags)

    assert ran.status == 0, ran.text
    assert set(model.credentials) == {"Bearer made-inside"}
    assert "No such file" in model.requests[1].last and "One" in model.asked("developer")[2].text
    assert len(project.events(events.ModelCalled)) == 6
    assert not list((home / ".ralph/containers").rglob(".credentials.json"))


def test_ports_are_published_on_loopback_and_stay(project, script):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    project.commit({".agent/PROMPT.md": f"The app runs at http://localhost:{port}\n"})
    flags = [*PODMAN, "--sandbox-network", "slirp4netns", "--agent", "builtin"]
    script([write()], [CLEAN])
    project.sandbox("create", "x")
    ran = project.ralph(*flags, "--ports")

    assert ran.status == 0 and f"http://127.0.0.1:{port}" in ran.out, ran.text
    assert project.ralph(*flags, "--check", "true").status == 0
    assert podman("ps", "--format={{.Ports}}") == f"127.0.0.1:{port}->{port}/tcp"


def test_missing_image_says_how_to_build_it(project, script):
    model = script()
    ran = project.ralph("--isolation", "podman")

    assert ran.status == 64 and "podman build -t ralph-sandbox:latest" in ran.err
    assert (Path(re.search(r"latest (/.*)`", ran.err)[1]) / "Dockerfile").exists()
    assert not model.requests and not project.box().root.exists()
