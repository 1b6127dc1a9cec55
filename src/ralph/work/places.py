"""Where each kind of work keeps its files. A bare `ralph` asks this, so it imports nothing heavy."""

import os
from pathlib import Path

PLAN, PLAN_PROMPT = "plan.md", "ralph.prompt.md"
PROMPT, FIX_PLAN = "PROMPT.md", "fix_plan.md"
STEERING, STATUS = "STEERING.md", "status.json"
TASK_LISTS = (".agent/tasks.json", "prd.json", "scripts/ralph/prd.json")


def candidates(root: Path, folder: str) -> list[tuple[str, str]]:
    """Each kind of work that is in its usual place, with its file."""
    usual = [("plan", f"{folder}/{PLAN}"), *(("tasks", path) for path in TASK_LISTS), ("prompt", f"{folder}/{PROMPT}")]
    return [(kind, path) for kind, path in usual if (root / path).is_file()]


def ralph_folder() -> str:
    return os.environ.get("RALPH_DIR") or ".ralph"


def has_work(root: Path) -> bool:
    named = any(map(os.environ.get, ("RALPH_PLAN", "RALPH_TASKS", "RALPH_PROMPT", "PROMPT_FILE")))
    return named or (root / ".ralphrc").exists() or bool(candidates(root, ralph_folder()))
