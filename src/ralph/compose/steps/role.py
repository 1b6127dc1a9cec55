"""One role, once: it writes a document, or it changes files. Neither makes the work clean."""

from dataclasses import replace

from ralph.compose.definition import Step
from ralph.compose.dialogue import Dialogue, briefing
from ralph.compose.sitting import Sitting
from ralph.compose.steps.changes import commit, undone
from ralph.config.settings import Settings
from ralph.errors import Stop, UnreadableReview
from ralph.journal.events import PassEnded, PassStarted
from ralph.journal.steps import DocumentWritten
from ralph.loop.run import Run
from ralph.outcome import Outcome
from ralph.review.ignored import without_ignored
from ralph.review.parser import parse_review
from ralph.text import MAX_TEXT_BYTES, clip, count, one_line
from ralph.work.answers import commit_message
from ralph.workspace import documents, loop_files
from ralph.workspace.commits import Before
from ralph.workspace.files import read_inside

DOCUMENTS = {"analyst": "requirements.md", "architect": "spec.md"}


async def perform(step: Step, settings: Settings, sitting: Sitting) -> str:
    async with sitting.open(settings) as run:
        role = "developer" if step.role == "developer_single" else step.role or step.name
        interview = bool(sitting.guide) if role == "analyst" else None
        message = await briefing(run, note=sitting.note, interview=interview, feedback=role == "developer")
        topic = sitting.position.topic(step.name)
        system = await _system(run, sitting, step, topic)
        dialogue = Dialogue(role, topic, system, message, "read", assumes=role == "analyst")
        if document := step.document or DOCUMENTS.get(role):
            return await _write(run, sitting, dialogue, document)
        return await (_advise if role == "reviewer" else _change)(run, sitting, dialogue)


async def _system(run: Run, sitting: Sitting, step: Step, topic: str) -> str:
    render, instructions = run.prompts.render, run.developer.instructions
    if step.role:
        name = "developer_single" if step.role == "developer" and not run.settings.agents else step.role
        return render(name, instructions=instructions, focus="")
    writing = Dialogue("author", f"{topic}-role", render("writers/role"), step.idea or "", "none")
    role = (await writing.hold(run, sitting)).text
    run.record(DocumentWritten("role.md", str(documents.show(run.workspace, run.folder, "role.md", role))))
    return render("writers/own_role", role=role, instructions=instructions)


async def _write(run: Run, sitting: Sitting, dialogue: Dialogue, name: str) -> str:
    def collect() -> str | None:
        return _written(run, name, sitting.position.beginnings[dialogue.topic])

    async with undone(run, dialogue.role, but=name):
        ended = await replace(dialogue, collect=collect).hold(run, sitting)
    if ended.document is not None and collect() is not None:
        (run.workspace.root / name).unlink()
    path = documents.keep(run.workspace, run.folder, name, ended.document or ended.text)
    run.record(DocumentWritten(name, str(path)))
    return f"Wrote {path.name}."


def _written(run: Run, name: str, began: PassStarted) -> str | None:
    """An agent that can write files may write its document, instead of answering with it."""
    workspace, sandbox = run.workspace, run.workspace.sandbox
    data = None if sandbox and name in sandbox.local else read_inside(workspace.root, name, MAX_TEXT_BYTES // 2)
    if data is None or workspace.git("ls-tree", "--name-only", began.tree, "--", name):
        return None
    # One that git ignores is in no snapshot, and may be the user's.
    ignored = workspace.git.maybe("ls-files", "--others", "--ignored", "--exclude-standard", "--", name)
    return None if ignored else data.decode("utf-8-sig", "replace")


async def _advise(run: Run, sitting: Sitting, dialogue: Dialogue) -> str:
    async def unreadable(ended: PassEnded) -> str | None:
        try:
            parse_review(ended.text)
        except UnreadableReview as error:
            return run.prompts.render("briefs/restate", problem=error, answer="")
        return None

    topic = f"{dialogue.topic}-{(await run.workspace.current())[:12]}"
    async with undone(run, dialogue.role):
        ended = await replace(dialogue, topic=topic, objection=unreadable).hold(run, sitting)
    run.publish()
    loop_files.write(run.folder / loop_files.COMMENTS, ended.text.encode() + b"\n")
    run.record(DocumentWritten(loop_files.COMMENTS, str(run.file(loop_files.COMMENTS))))
    findings = without_ignored(parse_review(ended.text).findings, run.history.ignored)
    if blocking := sum(finding.severity.at_least(run.settings.fail_on) for finding in findings):
        raise Stop(Outcome.CAPPED, f"The reviewer has {count(blocking, 'blocking finding')}, in comments.md.")
    return "The reviewer has no blocking finding. That is advice: only the loop calls work clean."


async def _change(run: Run, sitting: Sitting, dialogue: Dialogue) -> str:
    async def rejected(ended: PassEnded) -> str | None:
        began = sitting.position.beginnings[dialogue.topic]
        message = commit_message(ended.text, f"Keep the {dialogue.role}'s work")
        rejection = await commit(run, message, Before(began.head, began.tree))
        return f"The commit fails the {rejection.command}:\n{clip(rejection.output, 8000)}" if rejection else None

    ended = await replace(dialogue, access="write", objection=rejected).hold(run, sitting)
    return one_line(ended.text.strip().partition("\n")[0], 160) or "Done."
