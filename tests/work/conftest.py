import pytest


@pytest.fixture
def ralph(project):
    """`ralph …` in the project."""
    return lambda *arguments: project.run("ralph", *arguments)
