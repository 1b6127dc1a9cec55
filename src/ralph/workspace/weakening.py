"""Signs that a change passes its checks by weakening them, for the reviewer to look at."""

import re
from collections import Counter
from collections.abc import Iterator

from ralph.text import count
from ralph.workspace.diffs import changed_lines, changes
from ralph.workspace.git import Git

_TEST_FILE = re.compile(
    r"(?:^|/)(?:tests?|specs?|__tests__)/|(?:^|/)test[^/]*$|[._-](?:test|spec)s?\.\w+$|Tests?\.\w+$"
)
_CONFIGURATION = re.compile(
    r"(?:^|/)(?:conftest\.py|pytest\.ini|tox\.ini|(?:jest|vitest|playwright)\.config\.\w+|\.mocharc\S*|Makefile"
    r"|\.pre-commit-config\.yaml|\.gitattributes|\.ralph\.toml|\.ralphrc)$|^\.(?:github/workflows|husky|ralph/prompts)/"
)
_SETTING = re.compile(r'"(?:pre)?test[\w:]*"\s*:|^\W*(?:addopts|testpaths|norecursedirs|python_files|fail_under)\b')
_SKIP = re.compile(
    r"mark\.(?:skip|xfail)|pytest\.(?:skip|xfail|importorskip)|unittest\.skip|@skip|[sS]kipTest|expectedFailure"
    r"|\b(?:it|test|describe)\.(?:skip|only|todo)\b|\bx(?:it|describe)\(|\bt\.Skip|#\[ignore|@Disabled|@Ignore"
)
_TEST = re.compile(r"^.\s*(?:(?:async )?def test|func Test|(?:it|test)\s*\(|#\[(?:\w+::)?test|@Test)")
_ASSERTION = re.compile(r"^.\s*(?!#|//).{0,200}?(?:\bassert|\bexpect\s*\(|\brequire\.|\bt\.(?:Error|Fatal)|\.raises\()")


def weakened_tests(git: Git, old: str, new: str) -> list[str]:
    deleted = {change.path for change in changes(git, old, new) if change.status == "D"}
    signs = [f"{path}: a test file is deleted or moved" for path in sorted(deleted) if _TEST_FILE.search(path)]
    configured = {change.path for change in changes(git, old, new) if _CONFIGURATION.search(change.path)}
    tally: dict[str, Counter[str]] = {}
    for path, line in changed_lines(git, old, new):
        if _SETTING.search(line) and path.endswith((".json", ".toml", ".cfg")):
            configured.add(path)
        if path not in deleted and (_TEST_FILE.search(path) or path.endswith(".rs")):
            kinds = (
                kind for kind, words in (("skip", _SKIP), ("test", _TEST), ("assert", _ASSERTION)) if words.search(line)
            )
            tally.setdefault(path, Counter()).update(line[0] + kind for kind in kinds)
    signs += [f"{path}: {', '.join(found)}" for path, counts in tally.items() if (found := list(_describe(counts)))]
    return signs + [f"{path}: this can change how the checks run" for path in sorted(configured)]


def _describe(counts: Counter[str]) -> Iterator[str]:
    if (skips := counts["+skip"] - counts["-skip"]) > 0:
        yield f"{count(skips, 'skip')} added"
    if (tests := counts["-test"] - counts["+test"]) > 0:
        yield f"{count(tests, 'test')} removed"
    if counts["-assert"]:
        yield f"{count(counts['-assert'], 'assertion')} removed or changed"
