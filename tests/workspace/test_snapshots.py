import asyncio
import os
import shutil

from hypothesis import given, settings
from hypothesis import strategies as st
from support.project import Project

import ralph
from ralph.config.sources import resolve
from ralph.workspace.opening import open_workspace

NAMES = st.sampled_from(["a", "b", "dir/c", "dir/é f", "-x"])
STEPS = st.tuples(st.sampled_from(["write", "write", "remove", "ignore", "chmod", "stage", "restore"]), NAMES)


def act(project, step, name, number):
    path = project.root / name
    if step == "write":
        project.write({name: f"{number:03}"})
    elif step == "ignore":
        project.write({".gitignore": f"{name}\n"})
    elif step == "remove":
        path.unlink(missing_ok=True)
    elif step == "chmod" and path.exists():
        path.chmod(0o755)
    elif step == "stage" and path.exists():
        project.git("add", "-f", "--", name)


def as_git_would_commit(project, index):
    shutil.copy2(project.root / ".git/index", index)
    os.environ["GIT_INDEX_FILE"] = str(index)
    try:
        project.git("add", "--all")
        return project.git("write-tree")
    finally:
        del os.environ["GIT_INDEX_FILE"]


@settings(max_examples=15)
@given(st.lists(STEPS, min_size=4, max_size=10))
def test_snapshot_is_what_git_would_commit_and_leaves_the_index_alone(tmp_path_factory, steps):
    folder = tmp_path_factory.mktemp("s")
    project = Project.create(folder / "app")
    options = resolve(ralph.Settings(), ralph.ProjectFiles()).settings

    async def play():
        async with open_workspace(ralph.Repository.find(project.root), None, options) as workspace:
            first = await workspace.snapshot()
            for number, (step, name) in enumerate(steps):
                act(project, step, name, number)
                index = (project.root / ".git/index").read_bytes()
                if step == "restore":
                    await workspace.restore(first)
                assert await workspace.snapshot() == as_git_would_commit(project, folder / "index")
                assert (project.root / ".git/index").read_bytes() == index

    asyncio.run(play())
