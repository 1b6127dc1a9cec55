"""Committing a work tree. Hooks need the confinement and signing needs the user's keys, so this uses plumbing."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from ralph.journal.events import CheckResult
from ralph.text import one_line, printable
from ralph.workspace import diffs
from ralph.workspace.git import Git, GitError
from ralph.workspace.hooks import run_hooks
from ralph.workspace.isolation import Command, Unconfined
from ralph.workspace.process import Shell
from ralph.workspace.refusals import why_not_commit
from ralph.workspace.trees import graft, index_entries
from ralph.workspace.workspace import Workspace

_SIGNING_SECONDS = 20


@dataclass(frozen=True)
class Commit:
    head: str
    tree: str
    """The work tree's snapshot afterwards."""
    rejection: CheckResult | None = None


@dataclass(frozen=True)
class Before:
    """HEAD and the snapshot from before the work. What differs between them is the user's, and is not committed."""

    head: str
    tree: str


async def commit_work(workspace: Workspace, message: str, before: Before | None = None) -> Commit:
    """Commit what is uncommitted, if anything is."""
    now = await workspace.current()
    head, head_tree = await asyncio.to_thread(workspace.git.head)
    for may_retry in (True, False):
        tree = await asyncio.to_thread(_without_users_changes, workspace, head, now, before)
        if tree == head_tree:
            return Commit(head, now)
        if refusal := await asyncio.to_thread(why_not_commit, workspace, head, tree):
            workspace.snapshots.start_over()
            return Commit(head, now, refusal)
        final_message, rejection = await run_hooks(workspace, tree, printable(workspace.secrets.redact(message)))
        rewritten, now = now != (after := await workspace.current()), after
        if not (rejection and rewritten and may_retry):
            break
    if rejection:
        return Commit(head, now, rejection)
    if (
        rewritten
        and (tree := await asyncio.to_thread(_without_users_changes, workspace, head, now, before)) == head_tree
    ):
        return Commit(head, now)
    commit = await make_commit(workspace, tree, [head], final_message)
    await asyncio.to_thread(_advance, workspace, head, commit)
    return Commit(commit, now)


def _without_users_changes(workspace: Workspace, head: str, now: str, before: Before | None) -> str:
    git = workspace.git
    theirs = [change.path for change in diffs.changes(git, before.head, before.tree)] if before else []
    if not before or not theirs:
        return now
    moved = {change.path for change in diffs.changes(git, before.head, head)}
    if taken := [path for path in theirs if path in moved and not workspace.is_unbound(path)]:
        names = one_line(", ".join(taken))
        workspace.tell(f"A commit that the loop did not make may hold your uncommitted changes to {names}.")
    index = workspace.scratch / "commit-index"
    tree = graft(git, now, head, theirs, index)
    shared = {change.path for change in diffs.changes(git, before.tree, now)}.intersection(theirs)
    for path in sorted(shared):
        if not apply_change(git, index, before.tree, now, path) and not workspace.is_unbound(path):
            # The developer may have overwritten or deleted what was never committed.
            git("update-ref", ref := f"refs/ralph/uncommitted/{before.tree[:12]}", before.tree)
            mixed = f"{path} mixes your uncommitted changes with the developer's, so it is not committed."
            workspace.tell(f"{mixed} Your version is in {ref}.")
    return git("write-tree", env={"GIT_INDEX_FILE": str(index)}) if shared else tree


def apply_change(git: Git, index: Path, old: str, new: str, path: str) -> bool:
    """Patch `index` with what happened to `path` between two trees, if that fits."""
    patch = git.raw("diff-tree", "-r", "--patch", "--binary", "--no-textconv", old, new, "--", path)
    try:
        git("apply", "--cached", "--whitespace=nowarn", "-C1", stdin=patch, env={"GIT_INDEX_FILE": str(index)})
    except GitError:
        return False
    return True


async def make_commit(workspace: Workspace, tree: str, parents: Sequence[str], message: str) -> str:
    """A commit object, signed if the user signs and that takes no prompt."""
    git, config = workspace.git, workspace.config
    arguments = ["commit-tree", *(word for parent in parents for word in ("-p", parent)), tree]
    text, env = message.encode(errors="replace") + b"\n", await asyncio.to_thread(_identity, workspace)
    if config.get("commit.gpgsign", "").lower() in ("true", "yes", "on", "1"):
        # With no terminal and a time limit, a passphrase prompt fails instead of waiting unseen.
        command = Command(git.argv(*arguments, "-S"), _SIGNING_SECONDS, stdin=text, env=env, cwd=workspace.scratch)
        signed: list[bytes] = []
        async with Shell(Unconfined(credentials=True), workspace.box) as shell:
            finished = await shell.run(command, signed.append)
        if finished.ok:
            return b"".join(signed).decode().strip()
        config["commit.gpgsign"] = "false"
        reason = "it waited for a passphrase" if finished.timed_out else one_line(finished.output, 120)
        fix = f"git rebase --gpg-sign --force-rebase {parents[0][:12]}"
        workspace.tell(f"Signing failed ({reason}), so Ralph's commits are unsigned. To sign them: {fix}")
    return await asyncio.to_thread(git, *arguments, stdin=text, env=env)


@lru_cache(maxsize=64)
def _has_author(git: Git) -> bool:
    return bool(git.maybe("-c", "user.useConfigOnly=true", "var", "GIT_AUTHOR_IDENT"))


def _identity(workspace: Workspace) -> dict[str, str]:
    known = {"user.name", "user.email"} <= workspace.config.keys()
    if known or _has_author(workspace.git):
        return {}
    name, email = workspace.config.get("user.name", "Ralph"), workspace.config.get("user.email", "ralph@localhost")
    return {
        f"GIT_{who}_{what}": value
        for who in ("AUTHOR", "COMMITTER")
        for what, value in (("NAME", name), ("EMAIL", email))
    }


def _advance(workspace: Workspace, head: str, commit: str) -> None:
    """The index first: if the ref does not follow, the next command finds the work staged and commits it."""
    git = workspace.git
    git("update-index", "-z", "--index-info", stdin=index_entries(git, head, commit))
    git("update-ref", "-m", "ralph: commit", "HEAD", commit, head)
    workspace.snapshots.follow_index()
