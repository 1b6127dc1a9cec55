"""A simulated model. Under every harness it needs the same facts and makes the same edits.

It calls a tool only for a fact that is not yet in its context. The developer needs the code that it changes and, after
its edits, a run of the tests. The reviewer needs the diff, that code, and the result of the tests.
"""

import json
import time
from dataclasses import dataclass
from pathlib import Path

from benchmarks.tasks import CHECK
from ralph.testing import CLEAN, Call, Reply

FINDING = """## Must Fix

### [{path}:{line}] Rule set {round} is missing

Rows of the next kind still take `{symbol}` below the floor: with one refund of 500 it returns -500, where the request
asks for the floor. Add the rules for that kind after the present ones.

## Should Fix

None.

## Nitpicks

None.
"""


@dataclass
class Clock:
    """Real time, plus what the replies so far would have taken. Python processes with `env` see the same time."""

    folder: Path
    ahead: float = 0

    def __post_init__(self):
        self.folder.mkdir()
        self.advance(0)
        offset = f"float(os.readlink({str(self.folder / 'ahead')!r}))"
        shift = f"import os, time\nreal = time.time\ntime.time = lambda: real() + {offset}\n"
        (self.folder / "sitecustomize.py").write_text(shift)

    @property
    def env(self):
        return {"PYTHONPATH": str(self.folder)}

    def advance(self, seconds):
        self.ahead += seconds
        (self.folder / "next").symlink_to(str(self.ahead))
        (self.folder / "next").replace(self.folder / "ahead")

    def __call__(self):
        return time.time() + self.ahead


class Tools:
    """The same acts, in the tools that a request offers."""

    def __init__(self, request, root):
        self.request, self.root, self.claude = request, root, "Bash" in request.tools or "Read" in request.tools

    def run(self, command):
        return Call("Bash" if self.claude else "run_command", command=command)

    def read(self, source):
        part = {} if source.whole else {"offset": source.line, "limit": 80}
        if self.claude:
            return Call("Read", file_path=f"{self.root}/{source.path}", **part)
        return Call("read_file", path=source.path, **part)

    def edit(self, source, round):
        texts = dict(zip(("old_string", "new_string"), source.edit(round), strict=True))
        if self.claude:
            return Call("Edit", file_path=f"{self.root}/{source.path}", **texts)
        return Call("edit_file", path=source.path, **texts)

    def sees(self, source):
        return all(marker in self.request.text for marker in source.markers)


class Simulation:
    """`batches` says whether it puts several calls in one reply. `seconds` is what a reply adds to the clock."""

    def __init__(self, task, root, base, *, batches, seconds, clock):
        self.task, self.root, self.base = task, root, base
        self.batches, self.seconds, self.clock = batches, seconds, clock
        self.finished = False
        self.errors = []
        self._replies = self._whole_task()
        next(self._replies)

    def __call__(self, request):
        last = request.messages[-1]["content"]
        self.errors += [json.dumps(block) for block in last if isinstance(block, dict) and block.get("is_error")]
        self.clock.advance(self.seconds)
        return self._replies.send(Tools(request, self.root))

    def _whole_task(self):
        tools = yield
        for round in range(1, self.task.rounds + 1):
            touched = [*self.task.sources, self.task.tests] if round == 1 else [self._in_question(round)]
            tools = yield from self._develop(tools, round, touched)
            tools = yield from self._review(tools, round, touched)

    def _in_question(self, round):
        return self.task.sources[round % len(self.task.sources)]

    def _call(self, tools, calls):
        for together in ([calls] if calls else []) if self.batches else ([call] for call in calls):
            tools = yield Reply(calls=together)
        return tools

    def _develop(self, tools, round, touched):
        # It has to look for a file that nothing has named, and for a function in a file that it will not read whole.
        lost = [s for s in touched if s is not self.task.tests and not tools.sees(s)]
        lost = [
            s
            for s in lost
            if s.path not in tools.request.text or (not s.whole and f"{s.path}:" not in tools.request.text)
        ]
        tools = yield from self._call(tools, [tools.run(f"git grep -n 'def {source.symbol}'") for source in lost])
        tools = yield from self._call(tools, [tools.read(source) for source in touched if not tools.sees(source)])
        acts, summary = [*(tools.edit(source, round) for source in touched), tools.run(CHECK)], f"Add rule set {round}"
        if self.batches and "declare_done" in tools.request.tools:
            return (yield Reply(calls=[*acts, Call("declare_done", summary=summary)]))
        yield from self._call(tools, acts)
        return (yield summary)

    def _review(self, tools, round, touched):
        diff = all(f"+{source.edit(round)[1].splitlines()[-1]}" in tools.request.text for source in touched)
        calls = [] if diff else [tools.run(f"git diff {self.base}")]
        calls += [] if f"passed: {CHECK}" in tools.request.last else [tools.run(CHECK)]
        tools = yield from self._call(tools, calls)
        unseen = [source for source in touched if source is not self.task.tests and not tools.sees(source)]
        yield from self._call(tools, [tools.read(source) for source in unseen])
        self.finished, source = round == self.task.rounds, self._in_question(round + 1)
        return (yield CLEAN if self.finished else FINDING.format(round=round + 1, **vars(source)))
