"""The programs, and the table of each one's commands."""

from ralph.cli.batch import commands as batch_commands
from ralph.cli.chat import commands as chat_commands
from ralph.cli.composer import commands as composer_commands
from ralph.cli.dispatch import Entry, Group, main
from ralph.cli.run import commands as run_commands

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
        **composer_commands.IN_SANDBOX,
    },
)
COMPOSER = Group(
    "Pipelines of steps, from an idea to a pull request.", composer_commands.COMMANDS | batch_commands.COMMANDS
)
RALPH = Group(
    "A developer agent and a reviewer agent take turns until the review is clean.",
    {
        **run_commands.COMMANDS,
        **chat_commands.COMMANDS,
        "sandbox": SANDBOX,
        "composer": COMPOSER,
        "doctor": Entry("doctor:doctor", "Check git, keys, agents and confinement, and show the settings."),
    },
    route=run_commands.route,
)


def sandbox() -> None:
    main("sandbox", SANDBOX)


def composer() -> None:
    main("composer", COMPOSER)


def ralph() -> None:
    main("ralph", RALPH)
