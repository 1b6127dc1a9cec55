"""Plans and task lists, and a developer that works through them."""

import json
import re

from ralph.testing import Call
from support.project import run

PLAN, TASKS, PROMPT, FIX_PLAN = ".ralph/plan.md", ".agent/tasks.json", ".ralph/PROMPT.md", ".ralph/fix_plan.md"
TWO = "# Plan\n\n- [ ] Make one\n- [ ] Make two\n"


def tasks(*names, **more):
    listed = [{"id": f"TASK-{n}", "title": f"Make {name}", "passes": False} for n, name in enumerate(names, 1)]
    return json.dumps([entry | more.get(name, {}) for name, entry in zip(names, listed, strict=True)], indent=2)


def asked_for(request):
    """The NAME of the task "Make NAME"."""
    return re.search(r"Make (\w+)", request.last)[1]


def make(request):
    return does(f"echo made > {asked_for(request)}.txt", f"Add {asked_for(request)}")


def does(command, answer="Do some work"):
    """A whole pass in one reply."""
    return [run(command), Call("declare_done", summary=answer)]


def block(**fields):
    lines = "\n".join(f"{key}: {value}" for key, value in ({"STATUS": "IN_PROGRESS"} | fields).items())
    return f"Take a step\n\n```\n---RALPH_STATUS---\n{lines}\n---END_RALPH_STATUS---\n```"


def subjects(project):
    """Of the commits since the two that set the project up, the oldest first."""
    return project.git("log", "--reverse", "--format=%s").split("\n")[2:]
