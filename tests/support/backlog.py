"""A model that takes any number of requests through their rounds. It keeps no state, so it can be asked twice."""

import re

from ralph.testing import CLEAN, Call, review


def request(name):
    return f"Raise the value for <{name}>."


def name_of(asked):
    return re.search(r"for <([\w.-]+)>", asked.text)[1]


def turn(asked):
    """Names a model call: two that are equal mean that something was paid for twice."""
    return name_of(asked), asked.role, sum(message["role"] == "assistant" for message in asked.messages)


def developer(asked):
    name, _, done = turn(asked)
    change = Call("write_file", path=f"{name}.py", content=f"VALUE = {done + 1}\n")
    return [change, Call("declare_done", summary=f"Raise {name} to {done + 1}")]


def reviewer(rounds):
    def answer(asked):
        name, _, done = turn(asked)
        return review([f"[{name}.py:1] {done + 1} is too low"]) if done + 1 < rounds else CLEAN

    return answer


def backlog(project, *names):
    """Files beside the repository, one a request."""
    folder = project.root.with_name("backlog")
    folder.mkdir(exist_ok=True)
    for name in names:
        (folder / f"{name}.md").write_text(request(name))
    return [str(folder / f"{name}.md") for name in names]


def states(ran):
    return {row["name"]: row["state"] for row in ran.json["requests"]}
