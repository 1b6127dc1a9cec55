"""Generated projects, each with a request and the edits that its rounds need."""

import random
from dataclasses import dataclass

CHECK = "python3 -m unittest discover -s tests -t ."
NOUNS = "order invoice stock price route parcel ledger basket refund coupon tax account batch quota shelf".split()


@dataclass(frozen=True)
class Source:
    """A file that the work touches, and the function in it that matters."""

    path: str
    text: str
    symbol: str
    line: int
    whole: bool
    """Whether the model needs all of the file, or only that function."""

    @property
    def markers(self):
        """Lines that show that the needed part is in a context."""
        name = self.path.rpartition("/")[2]
        return (
            [f"Start of {name}", f"End of {name}"]
            if self.whole
            else [f"Total for {self.symbol}.", f"{self.symbol} ends"]
        )

    def edit(self, round):
        old = f"    # {self.symbol} step {round}\n"
        added = "".join(
            f"    total = max(total, {-round * 100 - n})  # rule {round}.{n} of {self.symbol}\n" for n in range(8)
        )
        return old, old + added


@dataclass(frozen=True)
class Task:
    name: str
    request: str
    named: bool
    """Whether the request names the files, or the model has to search for them."""
    rounds: int
    sources: list
    tests: Source
    files: dict


def _function(name, chance):
    sums = "".join(f"    total += sum(row.get({chance.choice(NOUNS)!r}, {n}) for row in rows)\n" for n in range(6))
    steps = "".join(f"    # {name} step {round}\n" for round in range(1, 6))
    head = f'\n\ndef {name}(rows):\n    """Total for {name}."""\n    total = 0\n'
    return f"{head}{sums}{steps}{sums}    return total  # {name} ends\n"


def _source(path, kilobytes, chance, whole=True):
    stem = path.rpartition("/")[2].removesuffix(".py")
    functions = [_function(f"{stem}_part{n}x", chance) for n in range(max(1, round(kilobytes)))]
    middle, top = len(functions) // 2, f'"""Start of {stem}.py."""\n'
    line = (top + "".join(functions[:middle])).count("\n") + 3
    return Source(path, f"{top}{''.join(functions)}\n\n# End of {stem}.py\n", f"{stem}_part{middle}x", line, whole)


def make(name, *, sizes, others, rounds, named=True, whole=True):
    chance = random.Random(name)
    sources = [_source(f"shop/{NOUNS[n]}s.py", size, chance, whole) for n, size in enumerate(sizes)]
    tests = _source(f"tests/test_{NOUNS[0]}s.py", 2, chance)
    case = (
        f"\nimport unittest\n\nimport shop.{NOUNS[0]}s\n\n\nclass Case(unittest.TestCase):\n    def test_empty(self):\n"
    )
    case += f"        self.assertEqual(shop.{NOUNS[0]}s.{sources[0].symbol}([]), 0)\n"
    files = {f"shop/{NOUNS[n % 12]}/{chance.choice(NOUNS)}_{n}.py": _function(f"f{n}", chance) for n in range(others)}
    files |= {source.path: source.text for source in sources} | {tests.path: tests.text + case}
    files |= {"shop/__init__.py": "", "tests/__init__.py": "", ".gitignore": "__pycache__/\n"}
    where = ", ".join(source.symbol + (f" in {source.path}" if named else "") for source in sources)
    request = f"Put a floor under the totals\n\nRefunds can push {where} below what we may charge. Apply the rules for "
    request += "each kind of row, keep the result of an empty list as it is, and cover the change with a test."
    return Task(name, request, named, rounds, sources, tests, files)


TUNED = {
    "one file": {"sizes": [10], "others": 200, "rounds": 3},
    "one round": {"sizes": [10], "others": 200, "rounds": 1},
    "large file": {"sizes": [90], "others": 200, "rounds": 3, "whole": False},
    "small": {"sizes": [2], "others": 5, "rounds": 2},
    "files not named": {"sizes": [6, 14], "others": 600, "rounds": 3, "named": False},
    "five files": {"sizes": [4, 8, 12, 16, 30], "others": 3000, "rounds": 4},
}


HELD_OUT = {
    "two files": {"sizes": [5, 9], "others": 1200, "rounds": 2},
    "four rounds": {"sizes": [18], "others": 60, "rounds": 4},
    "large, not named": {"sizes": [60, 150], "others": 400, "rounds": 3, "named": False, "whole": False},
}
