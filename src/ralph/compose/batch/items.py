"""A batch's requests, and where they come from."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ralph.compose.github import GitHub
from ralph.errors import UsageError
from ralph.text import one_line, read_text
from ralph.work.request import check_request
from ralph.workspace.sandbox import check_name, name_for_branch

MAX_ITEMS = 5000
# GitHub's search gives no more than this.
_SEARCH_LIMIT = 1000


@dataclass(frozen=True)
class Item:
    name: str
    """Of its sandbox."""
    request: str
    issue: str | None = None
    """The URL of the issue that its pull request closes."""


def items_from_files(paths: Iterable[Path | str]) -> list[Item]:
    """Each is named for its file. A file that is named twice counts once."""
    return [_item(path) for path in {Path(path).resolve(): Path(path) for path in paths}.values()]


def _item(path: Path) -> Item:
    text = read_text(path)
    try:
        return Item(check_name(name_for_branch(unicodedata.normalize("NFC", path.stem))), check_request(text))
    except UsageError as error:
        raise UsageError(f"{one_line(str(path))}: {error}") from error


async def items_from_label(label: str, repo: Path | str = ".") -> list[Item]:
    """The project's open issues with this label, the oldest first."""
    issues = await (await GitHub.of_project(repo)).labelled(label, _SEARCH_LIMIT)
    if not issues:
        raise UsageError(f"No open issue has the label {one_line(label)}. See `gh label list`.")
    if len(issues) >= _SEARCH_LIMIT:
        raise UsageError(
            f"GitHub lists only {_SEARCH_LIMIT:,} issues with one label, so some may be missing. Use several."
        )
    return [Item(f"issue-{i.number}", i.request, i.url) for i in sorted(issues, key=lambda issue: issue.number)]


def check_items(items: Sequence[Item]) -> None:
    if not items:
        raise UsageError("There are no requests. Name a file for each, or a GitHub label with --label.")
    if len(items) > MAX_ITEMS:
        raise UsageError(f"A batch can have {MAX_ITEMS:,} requests. Split it.")
    seen = set()
    for item in items:
        check_request(item.request)
        # On macOS, names that differ only in case are one folder and one branch.
        if (name := check_name(item.name).casefold()) in seen:
            raise UsageError(f"Two requests would share the sandbox {item.name}. Rename one of the files.")
        seen.add(name)
