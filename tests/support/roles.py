"""A scripted model that plays every role, and a bare remote to push to."""

import subprocess

from ralph.testing import CLEAN
from support.project import Project, write

REQUIREMENTS = "## Goal\nThe value is exactly one.\n## Assumptions\nIt stays an integer."
SPEC = "## Design\nEdit the constant.\n## Tasks\n- [ ] Set VALUE in app.py"
DISTILLED = "# Set the value to one\nIn app.py.\n\n# What changed\n- Added: the file\n- Cut: the design"
_OPENINGS = {
    "You are the analyst": "analyst",
    "You are the architect": "architect",
    "You are the tester": "tester",
    "You rewrite a request": "distiller",
    "You write the request": "distiller",
    "You read the reviews": "retro",
    "You write the system prompt": "author",
}


def role_of(request):
    return next((role for words, role in _OPENINGS.items() if request.system.startswith(words)), request.role)


def cast(script, **parts):
    """A part is a list of answers, of which the last is repeated. An answer may be a function of the request."""
    parts = {
        "analyst": [REQUIREMENTS],
        "architect": [SPEC],
        "developer": [write()],
        "reviewer": [CLEAN],
        "tester": [write("assert True\n", "test_app.py", "Test the value")],
        "distiller": [DISTILLED],
        **{role: list(answers) for role, answers in parts.items()},
    }

    def play(request):
        answers = parts[role_of(request)]
        answer = answers.pop(0) if len(answers) > 1 else answers[0]
        return answer(request) if callable(answer) else answer

    model = script(play, play)
    model.roles = lambda: [role_of(request) for request in model.requests]
    model.of = lambda role: [request for request in model.requests if role_of(request) == role]
    return model


def add_remote(project, name="origin"):
    bare = project.root.with_name(f"{name}.git")
    subprocess.run(["git", "init", "-q", "--bare", "-b", "main", bare], check=True)
    project.git("remote", "add", name, str(bare))
    project.git("push", "-q", name, "main")
    return Project(bare)


def composition(project, *steps, name="mine"):
    project.write({f".ralph/compositions/{name}.toml": "".join(f"[[steps]]\n{step}\n" for step in steps)})
    return name
