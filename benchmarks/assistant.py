"""The built-in agent on a large tree and in a long session: search, symbol look-up and saving a turn."""

import os
import shutil
import subprocess
import time
from itertools import islice
from statistics import median

from benchmarks.bench import place, table
from ralph import Settings
from ralph.agents.builtin import conversation as c
from ralph.assistant.assistant import Assistant
from ralph.assistant.meter import Meter
from ralph.assistant.place import Place
from ralph.assistant.sessions import Session
from ralph.journal import events
from ralph.journal.journal import Journal
from ralph.testing import Call, ScriptedModel

FILES, RUNS, TURNS = 50_000, 9, 500


def source(number):
    return "".join(f"def work_{number}_{n}(value):\n    return helper(value) + {n}\n\n\n" for n in range(20))


def tool_seconds(folder, script):
    """How long each call took, as the journal has it. The agent runs confined, as by default."""
    heard = []
    with ScriptedModel(script) as model:
        os.environ.update(model.env)
        assistant = Assistant(Place.at(folder, Settings(max_turns=1000)), listeners=[heard.append])
        assert assistant.run("Look around").answer == "Done."
    calls = [event for event in heard if isinstance(event, events.ToolCalled)]
    assert all(call.status == "ok" for call in calls)
    return [call.seconds for call in calls]


def search(folder):
    """Ripgrep's own runs alternate with the tool's, so that both meet the same load."""
    pattern, own = r"work_31337_\d+\(", []

    def after_ripgrep(request):
        began = time.perf_counter()
        subprocess.run(["rg", "-n", pattern, "."], cwd=folder, capture_output=True, check=True)
        own.append(time.perf_counter() - began)
        return Call("search_codebase", pattern=pattern)

    ours = median(tool_seconds(folder, [*[after_ripgrep] * RUNS, "Done."]))
    return [("ripgrep", ms(median(own))), ("search_codebase", f"{ms(ours)} ({ours / median(own):.2f}×)")]


def symbols(folder):
    again = [Call("find_symbol", query="work_31337_"), *[Call("read_symbol", name="work_31337_7")] * RUNS]
    first, *repeated = tool_seconds(folder, [again[0], *again, "Done."])
    return [("A name's first look-up", ms(first)), ("A repeated look-up", ms(median(repeated)))]


def turns(folder):
    """The seconds for all that each turn writes: its reply, a result of 4 kB, the journal and the session's record."""
    session = Session.start(folder)
    conversation = c.Conversation(session.conversation)
    meter = Meter(session, Settings(), Journal(session.folder).record)
    for turn in range(TURNS):
        began = time.perf_counter()
        meter.record(events.ModelCalled("task", "assistant", "model", events.Usage(100, 100)))
        conversation.add(c.Reply("Reading.", (c.Call(str(turn), "read_file", {"path": "a.py"}),), "done", "model"))
        conversation.add(c.Result(str(turn), "line\n" * 800))
        meter.record(events.ToolCalled("task", "assistant", "read_file", {"path": "a.py"}))
        yield time.perf_counter() - began


def saving(folder):
    """A new session's turns alternate with an old one's, so that both meet the same load."""
    early, late = zip(*zip(turns(folder), islice(turns(folder), TURNS - 25, None), strict=False), strict=True)
    return [("Saving a turn, 1-25", ms(median(early))), ("Saving a turn, 476-500", ms(median(late)))]


def ms(seconds):
    return f"{seconds * 1000:.{int(seconds < 0.01) * 2}f} ms"


def main():
    if not shutil.which("rg"):
        raise SystemExit("This benchmark needs ripgrep.")
    with place() as here:
        environment = here.env
        os.environ.clear()
        os.environ.update(environment)
        here.commit({f"src/p{number // 100}/m{number}.py": source(number) for number in range(FILES)})
        rows = [*search(here.project), *symbols(here.project), *saving(here.project)]
    table(f"The built-in agent, on {FILES:,} files (medians; load {os.getloadavg()[0]:.1f})", ("Step", "Time"), rows)


if __name__ == "__main__":
    main()
