"""The draft pull request: always a preview, and a push only for `--pr` or a yes."""

import asyncio

from ralph import storage
from ralph.compose.definition import Step
from ralph.compose.dialogue import task_of
from ralph.compose.github import GitHub
from ralph.compose.guide import Preview
from ralph.compose.remotes import Remotes
from ralph.compose.sitting import Sitting
from ralph.compose.standing import why_unclean
from ralph.config.settings import Settings
from ralph.errors import Stop, UsageError
from ralph.journal.steps import DocumentWritten, Published
from ralph.journal.views import LOG
from ralph.loop.run import Run
from ralph.outcome import Outcome
from ralph.text import inert, printable
from ralph.work.request import title_of
from ralph.workspace import documents, loop_files

FILE = "pull-request.md"
NO_REMOTE = "There is no remote to push to. Add one with `git remote add origin URL`, or name one with --remote."
# GitHub's limit on a body.
_BODY_CHARACTERS = 65_536


async def perform(step: Step, settings: Settings, sitting: Sitting) -> str:
    async with sitting.open(settings) as run:
        commit, problem = await _standing(run)
        sitting.clean = not problem or not await why_unclean(run)
        branch = await asyncio.to_thread(run.workspace.git.branch)
        if not run.base or not branch:
            return _not_possible(run, "This checkout is not on a branch of its own, so there is no pull request.")
        remotes = await asyncio.to_thread(Remotes.of, run.workspace.repository)
        remote = await asyncio.to_thread(remotes.for_pushing, run.settings.remote, run.base)
        if not (commits := await asyncio.to_thread(_commits, run, remotes, commit)):
            return _not_possible(run, f"{branch} has no commit beyond {run.base}, so there is no pull request.")
        preview = _preview(run, sitting, commits, branch, remote or "", problem)
        if not remote:
            return _not_possible(run, f"Nothing was pushed. {NO_REMOTE}")
        earlier = sitting.position.published
        if earlier and (earlier.remote, earlier.commit) == (remote, commit) and not run.settings.pr:
            sitting.pushed = True
            return f"It is pushed already{f', for {earlier.url}' if earlier.url else '.'}"
        if not await _is_wanted(run, sitting, preview, commit):
            return "Nothing was pushed." + ("" if problem else " To push and open the pull request, pass --pr.")
        return await _publish(run, sitting, remotes, preview, commit)


async def _standing(run: Run) -> tuple[str, str | None]:
    commit, tree = await asyncio.to_thread(run.workspace.git.head)
    return commit, await why_unclean(run, tree)


def _commits(run: Run, remotes: Remotes, commit: str) -> str:
    """Against the base as the remote has it: the user's own unpushed commits would be published too."""
    git, (home, name) = run.workspace.git, remotes.home_of(run.base)
    if not run.base or git.is_ancestor(commit, run.base):
        return ""
    base = git.resolve(f"refs/remotes/{home}/{name}") or run.base
    return git("log", "--reverse", "--no-show-signature", "--format=%h %s", f"{base}..{commit}", "--")


def _not_possible(run: Run, reason: str) -> str:
    if run.settings.pr:
        raise UsageError(reason)
    return reason


def _preview(run: Run, sitting: Sitting, commits: str, branch: str, remote: str, problem: str | None) -> Preview:
    history, texts = run.history, documents.read(run.workspace.sandbox, run.folder)
    run.views.write()
    kept = run.folder / loop_files.REQUEST
    request = kept.read_text("utf-8") if kept.exists() else task_of(run)
    parts = {
        "problem": problem,
        "verdict": inert(history.ended.reason) if history.ended else "",
        "issue": sitting.issue,
        "request": request,
        "documents": texts,
        "review": history.review.text if history.review else "",
        "ignored": "\n".join(f"{finding.severity.heading}: {finding.heading}" for finding in history.ignored),
        "commits": commits,
        "log": (run.folder / LOG).read_text("utf-8"),
    }
    for room in (40_000, 20_000, 10_000, 5_000, 1_000, 100):
        body = printable(run.workspace.secrets.redact(run.prompts.render("writers/pull_request", room=room, **parts)))
        if len(body) <= _BODY_CHARACTERS:
            break
    storage.replace_file(run.folder / FILE, body.encode() + b"\n")
    run.record(DocumentWritten(FILE, str(run.folder / FILE)))
    title = title_of(run.workspace.secrets.redact(request), 100)
    return Preview(title or branch, body, run.folder / FILE, branch, remote, problem)


async def _is_wanted(run: Run, sitting: Sitting, preview: Preview, commit: str) -> bool:
    """`--pr` speaks for clean work only. Other work needs a yes from someone who has been told what is wrong."""
    if run.settings.pr and not preview.problem:
        return True
    if not sitting.guide:
        if run.settings.pr:
            raise Stop(Outcome.CAPPED, f"Nothing was pushed: the work {preview.problem}. {sitting.remedy}")
        return False
    if not await sitting.guide.confirm(preview):
        return False
    if await _standing(run) != (commit, preview.problem):
        raise Stop(Outcome.CAPPED, "Nothing was pushed: the work changed after the preview.")
    return True


async def _publish(run: Run, sitting: Sitting, remotes: Remotes, preview: Preview, commit: str) -> str:
    remote, branch, earlier = preview.remote, preview.branch, sitting.position.published
    home, base = await asyncio.to_thread(remotes.home_of, run.base)
    await remotes.push(remote, commit, branch)
    sitting.pushed = True
    fork, github = await asyncio.to_thread(remotes.hosted, remote), await GitHub.behind(remotes, home or remote)
    if not github or not fork or fork.host != github.repo.host or not github.outside.has("gh"):
        run.record(Published(remote, branch, commit))
        lacking = " Install gh to have it opened for you." if github and not github.outside.has("gh") else ""
        return f"Pushed {branch} to {remote}. Open the pull request there, with the body in {preview.file}.{lacking}"
    try:
        found = await github.pull_request_for(fork.owner, branch, commit, earlier.url if earlier else None)
        url = found or await github.open_draft(fork.owner, branch, base, preview.title, preview.body)
    except UsageError as error:
        raise UsageError(f"Pushed {branch} to {remote}. {error}") from error
    run.record(Published(remote, branch, commit, url))
    return f"Pushed {branch} to {remote}, for {url}" if found else f"Opened the draft {url}"
