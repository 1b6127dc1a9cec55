import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


def test_demo_needs_no_key_and_leaves_nothing(home, tmp_path):
    ran = subprocess.run(["env", f"TMPDIR={tmp_path}", "sandbox", "demo"], cwd=home, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    assert "scripted" in ran.stderr and "check  failed" in ran.stdout and "1 must fix" in ran.stdout
    assert not list(tmp_path.iterdir()) and not (home / ".ralph").exists()


@pytest.mark.slow
def test_wheel_runs_the_main_job_outside_the_checkout(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True)
    install = [sys.executable, "-m", "pip", "install", "--no-index", "--no-deps", "--target", tmp_path / "site"]
    subprocess.run([*install, *tmp_path.glob("*.whl")], check=True)
    program = "import ralph.cli.main as cli; print(cli.__file__); cli.sandbox()"
    command = ["env", f"PYTHONPATH={tmp_path / 'site'}", sys.executable, "-c", program, "demo"]
    ran = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (ran.returncode, ran.stdout.startswith(str(tmp_path))) == (0, True), ran.stderr


def test_doctor_names_the_agent_without_importing_its_sdk(project, script):
    script()
    ran = subprocess.run([sys.executable, "-X", "importtime", "-m", "ralph", "doctor"], capture_output=True, text=True)
    assert "builtin (claude" in ran.stdout
    assert " anthropic\n" not in ran.stderr and " langgraph\n" not in ran.stderr and " typer\n" in ran.stderr
