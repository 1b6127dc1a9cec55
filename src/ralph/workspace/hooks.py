"""The user's commit hooks, run inside the confinement."""

import asyncio
import os
import shutil
from pathlib import Path
from tempfile import mkdtemp

from ralph.journal.events import CheckResult
from ralph.workspace.checks import describe_failure
from ralph.workspace.files import read_inside
from ralph.workspace.isolation import Command
from ralph.workspace.workspace import Workspace

# Not post-commit: it cannot refuse a commit, and it is where people push.
HOOKS = ("pre-commit", "prepare-commit-msg", "commit-msg")
_TIMEOUT = 1800


async def run_hooks(workspace: Workspace, tree: str, message: str) -> tuple[str, CheckResult | None]:
    """Returns the message as the hooks left it, and the failure of one that rejected the commit."""
    folder = workspace.root / Path(workspace.config.get("core.hookspath", workspace.box.git / "hooks")).expanduser()
    hooks = [folder / name for name in HOOKS if os.access(folder / name, os.X_OK)]
    if not hooks:
        return message, None
    shadow = await asyncio.to_thread(_shadow_repository, workspace, tree)
    draft = shadow / "COMMIT_EDITMSG"
    draft.write_bytes(message.encode(errors="replace") + b"\n")
    env = {"GIT_DIR": str(shadow), "GIT_WORK_TREE": str(workspace.root), "GIT_INDEX_FILE": str(shadow / "index")}
    arguments = {"pre-commit": [], "prepare-commit-msg": [str(draft), "message"], "commit-msg": [str(draft)]}
    async with workspace.shell() as shell:
        for hook in hooks:
            # Through a shell, which runs a script without a #! line as git does.
            argv = ["/bin/sh", "-c", '"$0" "$@"', str(hook), *arguments[hook.name]]
            finished = await shell.run(Command(argv, _TIMEOUT, env=env, read=[folder]))
            if not finished.ok:
                return message, CheckResult(f"{hook.name} hook", "failed", describe_failure(finished, shell))
    edited = read_inside(shadow, draft.name, 100_000) or b""
    return edited.decode(errors="replace").strip() or message, None


def _shadow_repository(workspace: Workspace, tree: str) -> Path:
    """A throwaway git directory with `tree` staged. Hooks may add and stash in it, and cannot move a real ref."""
    git, common = workspace.git, workspace.box.git
    assert git.directory
    shadow = Path(mkdtemp(prefix="git-", dir=workspace.box.temporary))
    for folder in ("refs", "objects/info"):
        (shadow / folder).mkdir(parents=True)
    (shadow / "objects/info/alternates").write_bytes(os.fsencode(common / "objects"))
    (shadow / "packed-refs").write_bytes(git.raw("for-each-ref", "--format=%(objectname) %(refname)"))
    for source in (git.directory / "HEAD", git.directory / "index", common / "config", common / "shallow"):
        if source.exists():
            shutil.copy2(source, shadow)
    for name in ("hooks", "info"):
        (shadow / name).symlink_to(common / name)
    git("read-tree", "--reset", "-i", tree, env={"GIT_INDEX_FILE": str(shadow / "index")})
    return shadow
