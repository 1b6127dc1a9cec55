"""The programs, and the table of each one's commands. Every command line imports this, so it imports nothing heavy."""

from collections.abc import Sequence

from ralph.cli.dispatch import Entry, Group, main

_WRITING = {
    "distill": Entry("composer.writing:distill", "Rewrite a request, with its documents, as one better request."),
    "retro": Entry("composer.writing:retro", "Turn a run's reviews into lessons for the project."),
}

SANDBOX = Group(
    "Reviewed work in a git worktree.",
    {
        "ralph": Entry("sandbox.loop:run", "Develop and review until the review is clean.", passes_on=True),
        "create": Entry("sandbox.manage:create", "Make a sandbox."),
        "list": Entry("sandbox.report:list_", "List the sandboxes."),
        "status": Entry("sandbox.report:status", "Show where a sandbox stands."),
        "path": Entry("sandbox.report:path", "Print a sandbox's path."),
        "diff": Entry("sandbox.manage:diff", "Show a sandbox's change against its base."),
        "sync": Entry("sandbox.manage:sync", "Take in the base's new commits."),
        "merge": Entry("sandbox.manage:merge", "Merge clean work into the base."),
        "size": Entry("sandbox.report:size", "Show disk use."),
        "clean": Entry("sandbox.clean:clean", "Remove sandboxes."),
        "roles": Entry("sandbox.report:roles", "List the prompts, and the project's overrides."),
        "demo": Entry("sandbox.demo:demo", "Run the loop on an example, with a scripted model."),
        "start": Entry("composer.start:start", "Make a sandbox and run a role or the loop in it.", passes_on=True),
        "log": Entry("composer.watching:log", "Show what a run has done, or follow it."),
        "stop": Entry("composer.watching:stop", "Stop a run, as Ctrl-C would."),
        **_WRITING,
    },
)

COMPOSER = Group(
    "Pipelines of steps, from an idea to a pull request.",
    {
        "list": Entry("composer.sessions:list_", "List the compositions."),
        "compose": Entry("composer.compose:compose", "Take a request through a composition.", passes_on=True),
        "resume": Entry("composer.compose:resume", "Carry on where a composition stopped.", passes_on=True),
        "sessions": Entry("composer.sessions:sessions", "List the paused and the finished compositions."),
        "clean": Entry("composer.sessions:clean", "Remove compositions, with their sandboxes."),
        **_WRITING,
        "report": Entry("batch.report:report", "Report on a run, as text, JSON or one HTML page."),
        "batch": Entry("batch.batch:batch", "Take many requests through a composition at once.", passes_on=True),
        "worker": Entry("batch.batch:worker", "Work on the batches sent to a Temporal server.", passes_on=True),
    },
)

_SESSIONS = Group(
    "The built-in agent's saved conversations.",
    {
        "list": Entry("chat.sessions:list_", "List the sessions."),
        "show": Entry("chat.sessions:show", "Show a session and its full history."),
        "clean": Entry("chat.sessions:clean", "Remove old sessions."),
    },
)

_CHECKPOINT = Group(
    "Snapshots of a session's files and conversation.",
    {
        "list": Entry("chat.checkpoints:list_", "List a session's checkpoints."),
        "create": Entry("chat.checkpoints:create", "Make a checkpoint."),
        "show": Entry("chat.checkpoints:show", "Show a checkpoint."),
        "revert": Entry("chat.checkpoints:revert", "Go back to a checkpoint. This can itself be reverted."),
    },
)


def _route(arguments: Sequence[str]) -> str:
    from ralph.cli.routing import choose

    return choose(arguments, RALPH.entries)


RALPH = Group(
    "A developer agent and a reviewer agent take turns until the review is clean.",
    {
        "run": Entry("run.loop:run", "Work through a plan, a task list or a standing prompt.", passes_on=True),
        "goal": Entry("run.loop:goal", "Work until a condition holds.", passes_on=True),
        "init": Entry("run.init:init", "Start a plan in this project."),
        "monitor": Entry("run.monitor:monitor", "Watch a run on a live dashboard."),
        "chat": Entry("chat.start:chat", 'Give the built-in agent a task, or chat with it. Also `ralph "TASK"`.'),
        "sessions": _SESSIONS,
        "checkpoint": _CHECKPOINT,
        "sandbox": SANDBOX,
        "composer": COMPOSER,
        "doctor": Entry("doctor:doctor", "Check git, keys, agents and confinement, and show the settings."),
    },
    route=_route,
)


def sandbox() -> None:
    main("sandbox", SANDBOX)


def composer() -> None:
    main("composer", COMPOSER)


def ralph() -> None:
    main("ralph", RALPH)
