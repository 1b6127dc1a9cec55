"""Every test runs with a scrubbed environment, a temporary HOME, no agent CLI on PATH and only loopback to talk to."""

import os
import shutil
import sys
from contextlib import ExitStack

import pytest
from hypothesis import HealthCheck, settings
from support.project import Project
from support.scrub import make_path, refuse_other_hosts, scrubbed

import ralph.agents.builtin.claude_sdk  # noqa: F401  (or a test with a short timeout could pay for it)
from ralph.testing import ScriptedModel

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
sys.addaudithook(refuse_other_hosts)


@pytest.fixture(scope="session")
def system_path(tmp_path_factory):
    return make_path(tmp_path_factory.mktemp("bin"))


@pytest.fixture(autouse=True)
def home(tmp_path_factory, system_path):
    folder = tmp_path_factory.mktemp("home")
    before = dict(os.environ)
    os.environ.clear()
    os.environ.update(scrubbed(folder, system_path))
    yield folder
    os.environ.clear()
    os.environ.update(before)
    # Each folder beside a HOME costs every later confined command a rule.
    shutil.rmtree(folder, ignore_errors=True)


@pytest.fixture
def project(tmp_path, monkeypatch, capfd):
    """A repository with one commit, as the current directory. Its path has a space and a non-ASCII letter."""
    made = Project.create(tmp_path / "my prójéct", capfd)
    monkeypatch.chdir(made.root)
    return made


@pytest.fixture
def script():
    """Starts a scripted model, and points the environment at it."""
    with ExitStack() as stack:

        def start(developer=(), reviewer=(), **options):
            model = stack.enter_context(ScriptedModel(developer, reviewer, **options))
            os.environ.update(model.env)
            return model

        yield start
