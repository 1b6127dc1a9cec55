"""`sandbox demo`: the real loop, tools, git and tests, with only the model scripted."""

import os
import shlex
import shutil
import sys
import tempfile
import tomllib
from pathlib import Path
from typing import Annotated, Any

import typer

import ralph
from ralph.cli.flags import Json
from ralph.config.option import options_of, variables_of
from ralph.config.shipped import shipped

EXAMPLE = "slugify"


def demo(
    keep: Annotated[bool, typer.Option("--keep", help="Keep the temporary folder, to look around in.")] = False,
    json: Json = False,
) -> int:
    """It needs no key and no network, and touches nothing outside a temporary folder."""
    from ralph.cli.output import has_terminal

    folder = Path(tempfile.mkdtemp(prefix="ralph-demo-")).resolve()
    print("A demo: the model's replies are scripted, and nothing is billed. All else is real.", file=sys.stderr)
    try:
        result = run_demo(folder, json=json, delay=0.8 if has_terminal() else 0)
    finally:
        if not keep:
            shutil.rmtree(folder)
    if keep:
        print(f"To look around: cd {folder / EXAMPLE}; export RALPH_HOME={folder / 'state'}", file=sys.stderr)
    else:
        print('The demo is removed. In a repository of yours: sandbox ralph NAME --context "…"', file=sys.stderr)
    return result.exit_code


def run_demo(folder: Path, *, json: bool = False, delay: float = 0) -> "ralph.Result":
    from ralph.cli.running import run_loop
    from ralph.testing import ScriptedModel
    from ralph.workspace.confinement import why_unavailable

    example = shipped("sandboxes") / EXAMPLE
    _leave_the_users_settings(folder)
    project = _repository(example, folder)
    script = tomllib.loads((example / "script.toml").read_text(encoding="utf-8"))
    settings = ralph.Settings(checks=[f"{_python()} -m unittest -q"], headless=True)
    if reason := why_unavailable():
        print(f"Commands cannot be confined here ({reason}), so the demo runs with --isolation none.", file=sys.stderr)
        settings = settings.with_(isolation="none")
    with ScriptedModel(*(list(map(_reply, script[role])) for role in ("developer", "reviewer")), delay=delay) as model:
        request = (example / "feature-request.md").read_text(encoding="utf-8")
        return run_loop(ralph.Loop("demo", request, settings, project, developer=model.agent()), json=json)


def _python() -> str:
    return "python3" if shutil.which("python3") else shlex.quote(sys.executable)


def _leave_the_users_settings(folder: Path) -> None:
    for field, option in options_of(ralph.Settings):
        for variable in variables_of(field.name, option):
            os.environ.pop(variable, None)
    os.environ |= {"RALPH_HOME": str(folder / "state"), "GIT_CONFIG_GLOBAL": os.devnull, "no_proxy": "127.0.0.1"}


def _repository(example: Path, folder: Path) -> Path:
    from ralph.workspace.git import Git

    project = shutil.copytree(example / "project", folder / EXAMPLE, ignore=shutil.ignore_patterns("__pycache__"))
    git = Git(project)
    git("init", "--quiet", "--initial-branch=main")
    git("config", "user.name", "Ralph")
    git("config", "user.email", "ralph@localhost")
    git("add", "--all")
    git("commit", "--quiet", "--message=Add slugify")
    return git.root


def _reply(step: dict[str, Any]) -> Any:
    from ralph.testing import Call, Reply

    return Reply(step.get("text", ""), [Call(call.pop("name"), **call) for call in step.get("calls", ())])
