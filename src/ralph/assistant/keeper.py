"""Making checkpoints and going back to them."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import PurePath

from ralph.agents.builtin.conversation import Conversation, Rewound
from ralph.assistant.checkpoints import Checkpoint, check_name, list_checkpoints
from ralph.assistant.sessions import DONE, Session
from ralph.errors import UsageError
from ralph.text import one_line
from ralph.workspace.commits import Before, commit_work
from ralph.workspace.git import GitError
from ralph.workspace.trees import graft
from ralph.workspace.workspace import Workspace


@dataclass(frozen=True)
class Keeper:
    session: Session
    workspace: Workspace

    async def attach(self) -> None:
        """Before anything else is done with the session in this workspace."""
        session, git, common = self.session, self.workspace.git, str(self.workspace.repository.common)
        session.refresh()
        if not session.origin:
            session.origin = session.seen = await self.workspace.current()
            session.head = str(await asyncio.to_thread(git.resolve, "HEAD", "commit") or "")
            await self._pin("origin", session.origin)
        elif session.git != common:
            # The folder has become a repository since, and the snapshots are in its private one.
            with suppress(GitError):
                await asyncio.to_thread(git, "fetch", "--quiet", session.git, f"+{session.refs}/*:{session.refs}/*")
        if not await asyncio.to_thread(git.resolve, session.origin, "tree"):
            raise UsageError(f"The snapshots of session {session.id} are not in this repository. Use --new-session.")
        session.git = common
        session.save()

    async def mark_seen(self) -> None:
        self.session.seen = await self.workspace.snapshot()
        await self._pin("seen", self.session.seen)

    async def _pin(self, name: str, tree: str) -> None:
        await asyncio.to_thread(self.workspace.git, "update-ref", f"{self.session.refs}/{name}", tree)

    async def create(self, name: str, *, unless_same: bool = False) -> Checkpoint:
        """With `unless_same`, the last checkpoint will do if it has these files."""
        session, tree = self.session, await self.workspace.snapshot()
        last = next(iter(list_checkpoints(session)), None)
        if unless_same and last and last.tree == tree:
            return last
        files = tuple(change.path for change in await self.workspace.changes(session.origin, tree))
        entries = session.conversation.read_bytes().count(b"\n") if session.conversation.exists() else 0
        made = Checkpoint(last.number + 1 if last else 1, check_name(name), tree, session.turns, entries, files)
        await self._pin(str(made.number), tree)
        made.save(session)
        return made

    async def commit(self, checkpoint: Checkpoint) -> Checkpoint:
        """If the settings ask for it. Never while an agent works: it could have changed git's configuration."""
        session, workspace = self.session, self.workspace
        if not await self.wants_commit(checkpoint.tree):
            return checkpoint
        head = await asyncio.to_thread(workspace.git.resolve, "HEAD")
        message = f"ralph checkpoint: {checkpoint.name} (turn {checkpoint.turn})"
        made = await commit_work(workspace, message, Before(session.head, session.origin))
        if made.rejection:
            workspace.tell(f"Not committed. The {made.rejection.command} said: {one_line(made.rejection.output, 400)}")
        elif made.head != head:
            checkpoint = replace(checkpoint, git_sha=made.head)
            checkpoint.save(session)
        return checkpoint

    async def wants_commit(self, tree: str) -> bool:
        session, workspace = self.session, self.workspace
        if not workspace.settings.checkpoint_commits:
            return False
        if not session.head:
            workspace.tell("Not committed, as the session did not begin in a git repository with a commit.")
            return False
        _, committed = await asyncio.to_thread(workspace.git.head)
        ours, open_ = [{c.path for c in await workspace.changes(old, tree)} for old in (session.origin, committed)]
        return len(ours & open_) > workspace.settings.checkpoint_commit_threshold

    async def revert(self, checkpoint: Checkpoint, *, files_only: bool) -> Checkpoint:
        """Returns the checkpoint that undoes this."""
        session = self.session
        if not await asyncio.to_thread(self.workspace.git.resolve, checkpoint.tree, "tree"):
            raise UsageError(f"The files of checkpoint {checkpoint.name} are no longer in this repository.")
        safety = await self.create(time.strftime("before-revert-%Y%m%d-%H%M%S"))
        await self._restore(safety.tree, checkpoint.tree)
        if not files_only:
            Conversation(session.conversation).add(Rewound(checkpoint.entries))
            session.turns, session.seen = checkpoint.turn, checkpoint.tree
        session.status, session.brief = DONE, ""
        session.save()
        return safety

    async def _restore(self, now: str, wanted: str) -> None:
        """A file that either side's `.gitignore` covers, such as `.env`, is never deleted."""
        workspace = self.workspace
        paths = [change.path for change in await workspace.changes(now, wanted)]
        if rules := [path for path in paths if PurePath(path).name == ".gitignore"]:
            await workspace.restore(await self._graft(now, wanted, rules))
            wanted = await self._graft(await workspace.snapshot(), wanted, paths)
        await workspace.restore(wanted)

    async def _graft(self, tree: str, source: str, paths: list[str]) -> str:
        return await asyncio.to_thread(graft, self.workspace.git, tree, source, paths, self.workspace.scratch / "graft")
