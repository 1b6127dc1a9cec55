"""What a change is measured against, and the project's files as they are there."""

import os
import posixpath

from ralph.config.project import INSTRUCTIONS, RULES, ProjectFiles
from ralph.errors import UsageError
from ralph.text import decode, one_line
from ralph.workspace.git import Git, split

_USUAL = ("origin/HEAD", "main", "master", "origin/main", "origin/master")
_LINK = "120000"


def checkout_base(git: Git, given: str | None) -> str | None:
    """The branch that the current checkout is compared with. None if that is the branch it is on."""
    target = os.environ.get("GITHUB_BASE_REF") or os.environ.get("CI_MERGE_REQUEST_TARGET_BRANCH_NAME")
    if wanted := given or target:
        names = (wanted, f"origin/{wanted}") if given else (f"origin/{wanted}", wanted)
        if not (base := next(filter(git.resolve, names), None)):
            fix = _fetch(git, wanted) if git("remote") else "Name another with --base."
            raise UsageError(f"There is no branch or commit {one_line(wanted)} here. {fix}")
    elif not (base := next(filter(git.resolve, _USUAL), None)) and (_is_shallow(git) or not git.branch()):
        raise UsageError(f"No base branch was found. Name it with --base. {_fetch(git, 'main')}")
    return None if base in (git.branch(), "HEAD") else base


def merge_base(git: Git, base: str) -> str:
    if commit := git.maybe("merge-base", "--end-of-options", base, "HEAD"):
        return commit
    fix = _fetch(git, base) if _is_shallow(git) else "Restore it, or name another with --base."
    raise UsageError(f"The base {one_line(base)} is gone or shares no history with this branch. {fix}")


def _is_shallow(git: Git) -> bool:
    return git("rev-parse", "--is-shallow-repository") == "true"


def _fetch(git: Git, base: str) -> str:
    name = one_line(base).removeprefix("origin/")
    deepen = " --unshallow" if _is_shallow(git) else ""
    return f"Fetch it: git fetch{deepen} origin {name}:refs/remotes/origin/{name}"


def project_files_at(git: Git, revision: str) -> ProjectFiles:
    texts = {}
    for entry in split(git("ls-tree", "-r", "-z", revision, "--", *RULES, *INSTRUCTIONS)):
        details, path = entry.split("\t", 1)
        mode, _, blob = details.split()
        if mode == _LINK:
            target = posixpath.normpath(posixpath.join(posixpath.dirname(path), git("cat-file", "blob", blob)))
            blob = git.maybe("rev-parse", "--quiet", "--verify", f"{revision}:{target}") or ""
        if blob:
            texts[path] = decode(git.raw("cat-file", "blob", blob), f"{path} in {revision}")
    return ProjectFiles(texts)
