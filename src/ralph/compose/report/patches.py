"""The diff that answered a finding."""

import re
from collections.abc import Sequence
from functools import cache

from ralph.compose.report.lives import Life
from ralph.secrets import Secrets
from ralph.text import count
from ralph.workspace import diffs
from ralph.workspace.git import Git

LINES = 160
_COLUMNS = 400


def attach_patches(git: Git, lives: Sequence[Life]) -> None:
    secrets = Secrets()

    @cache
    def files(old: str, new: str) -> dict[str, str] | None:
        trees = git.resolve(old, "tree"), git.resolve(new, "tree")
        return _by_file(secrets.redact(diffs.diff(git, trees[0], trees[1]).patch)) if trees[0] and trees[1] else None

    for life in lives:
        for response in life.responses:
            if (changed := files(response.old, response.new)) is None:
                response.note = "These versions of the files are no longer in the repository."
                continue
            response.patch, left_out = _excerpt(changed, life.finding.path)
            command = f"git diff {response.old[:10]} {response.new[:10]}"
            response.note = f"{left_out} The whole change: {command}" if left_out else ""


def _by_file(patch: str) -> dict[str, str]:
    found = {}
    for part in re.split(r"(?m)^diff --git ", patch)[1:]:
        header, at, hunks = part.partition("\n@@")
        names = re.findall(r'(?m)^(?:--- "?a/|\+\+\+ "?b/|rename to )(.*?)["\t]*$', header)
        found[names[-1] if names else header.partition("\n")[0].rpartition(" b/")[2]] = (at + hunks).strip("\n")
    return found


def _excerpt(files: dict[str, str], path: str | None) -> tuple[str, str]:
    """The finding's own file if it changed, and otherwise all; then what was left out."""
    own = [name for name in files if path and f"/{name}".endswith("/" + path.removeprefix("./"))]
    lines = [line[:_COLUMNS] for name in own or files for line in (name, *files[name].split("\n")) if line]
    if len(lines) > LINES:
        return "\n".join(lines[:LINES]), f"{count(len(lines) - LINES, 'more line')}."
    others = f"{count(len(files) - len(own), 'other file')} changed too." if 0 < len(own) < len(files) else ""
    return "\n".join(lines), others if files else "It is too large to show."
