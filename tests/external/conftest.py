from contextlib import ExitStack

import pytest
from support.clis import install
from support.dialects import Polyglot


@pytest.fixture
def real():
    """Starts a scripted model, and sets up the named CLIs to talk to it."""
    with ExitStack() as stack:

        def start(names, developer=(), reviewer=()):
            model = stack.enter_context(Polyglot(developer, reviewer))
            for name in names.split():
                install(name, model.url)
            return model

        yield start
