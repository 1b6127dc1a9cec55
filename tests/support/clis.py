"""The real agent CLIs that .ci/setup/agents.sh installs, each pointed at a scripted model."""

import json
import os
from pathlib import Path

import pytest

from ralph.testing import Call

PROGRAMS = Path(__file__).parents[2] / ".tools/agents/bin"
NAMES = ["claude", "codex", "copilot", "gemini", "opencode"]
KEY = "scripted-cli-key"


def put(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def _claude(home, url):
    return {"ANTHROPIC_API_KEY": KEY, "ANTHROPIC_BASE_URL": url}


def _codex(home, url):
    # A model that it doesn't know gets plain function tools.
    put(
        home / ".codex/config.toml",
        f"""model = "gpt-5.1"
model_provider = "scripted"
analytics.enabled = false
feedback.enabled = false
[model_providers.scripted]
name = "scripted"
base_url = "{url}/v1"
env_key = "SCRIPTED_API_KEY"
wire_api = "responses"
""",
    )
    return {"SCRIPTED_API_KEY": KEY}


def _copilot(home, url):
    provider = {"TYPE": "anthropic", "BASE_URL": url, "API_KEY": KEY}
    own = {"COPILOT_OFFLINE": "true", "COPILOT_MODEL": "claude-sonnet-4.5"}
    return own | {f"COPILOT_PROVIDER_{name}": value for name, value in provider.items()}


def _gemini(home, url):
    settings = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "privacy": {"usageStatisticsEnabled": False},
        "model": {"name": "gemini-3.1-pro-preview"},
    }
    put(home / ".gemini/settings.json", "// It allows comments.\n" + json.dumps(settings))
    return {"GEMINI_API_KEY": KEY, "GOOGLE_GEMINI_BASE_URL": url}


def _opencode(home, url):
    settings = {
        "share": "disabled",
        "model": "anthropic/claude-sonnet-4-5",
        "enabled_providers": ["anthropic"],
        "provider": {"anthropic": {"options": {"baseURL": f"{url}/v1"}}},
    }
    put(home / ".config/opencode/opencode.json", json.dumps(settings))
    put(home / ".local/share/opencode/auth.json", json.dumps({"anthropic": {"type": "api", "key": KEY}}))
    return {"OPENCODE_DISABLE_MODELS_FETCH": "1", "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1"}


def install(name, url):
    """Put it on PATH, with the settings and the key that a user of it would have."""
    if not (PROGRAMS / name).exists():
        pytest.skip(f"{name} is not installed: run .ci/setup/agents.sh")
    folder = Path.home() / "bin"
    folder.mkdir(exist_ok=True)
    for program in (name, "node"):
        if not (folder / program).exists():
            (folder / program).symlink_to((PROGRAMS / program).resolve())
    os.environ["PATH"] = f"{folder}{os.pathsep}{os.environ['PATH']}"
    os.environ.update(globals()[f"_{name}"](Path.home(), url))


def shell(name, command):
    return {
        "claude": Call("Bash", command=command),
        "codex": Call("exec_command", cmd=command),
        "copilot": Call("bash", command=command, description="Run it"),
        "gemini": Call("run_shell_command", command=command),
        "opencode": Call("bash", command=command),
    }[name]
