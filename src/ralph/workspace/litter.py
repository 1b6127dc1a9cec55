"""What tools leave in a project that has no `.gitignore`. It is never committed, unless it is already tracked."""

from fnmatch import fnmatchcase

LITTER = """
__pycache__/ *.py[co] .pytest_cache/ .mypy_cache/ .ruff_cache/ .hypothesis/ .tox/ .venv/ *.egg-info/ .coverage
.nyc_output/ node_modules/ .DS_Store .*.sw[a-p] .ralph-draft-*
""".split()


def is_litter(path: str) -> bool:
    return any(fnmatchcase(part, pattern.rstrip("/")) for part in path.split("/") for pattern in LITTER)
