"""Driving the built-in agent's tools as a model does, and reading what the model is told."""

from dataclasses import dataclass

from ralph.testing import Call
from ralph.testing.script import blocks


@dataclass
class Told:
    text: str
    failed: bool


def results(request):
    """Those in a request's last message."""
    found = [block for block in blocks(request.messages[-1]["content"]) if block["type"] == "tool_result"]
    return [Told(block["content"], block.get("is_error", False)) for block in found]


def use(project, script, *calls, flags=()):
    """The result of each call, all made in one reply."""
    model = script([list(calls), "Done."])
    ran = ask(project, "--no-confirm", "--new-session", *flags)
    assert ran.status == 0, ran.text
    return results(model.requests[1])


def ask(project, *arguments, task="Do the work"):
    return project.run("ralph", "chat", *arguments, *([task] if task else []))


def read(path, **more):
    return Call("read_file", path=path, **more)


def put(path, content):
    return Call("write_file", path=path, content=content)


def edit(path, old, new, **more):
    return Call("edit_file", path=path, old_string=old, new_string=new, **more)
