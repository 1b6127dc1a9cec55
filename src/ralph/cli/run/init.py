"""`ralph init`."""

from pathlib import Path
from typing import Annotated

import typer

import ralph
from ralph.cli.flags import with_options
from ralph.cli.output import say
from ralph.config.options.agents import AgentOptions
from ralph.config.options.isolation import IsolationOptions


@with_options(AgentOptions, IsolationOptions, without=("reviewers", "agents"))
def init(
    settings: "ralph.Settings",
    source: Annotated[
        str | None,
        typer.Option("--from", help="Have the agent draft the plan from an idea, or a PRD file.", metavar="IDEA|FILE"),
    ] = None,
) -> None:
    """It adds only what is missing, so it is safe to run again."""
    from ralph.work.scaffold import read_idea, scaffold
    from ralph.workspace.programs import project_root

    root = project_root(Path.cwd())
    idea = None if source is None else read_idea(source)
    made = scaffold(root, settings, drafting=idea is not None)
    if made.created or idea is None:
        say("\n".join(f"Created {path}" for path in made.created) or "Nothing to create.")
    if idea is not None:
        from ralph.loop.planning import draft_plan
        from ralph.text import count

        say("Drafting the plan…")
        say(f"Wrote {count(draft_plan(idea, made.work, root, settings), 'task')} to {made.work}.")
    say(f"Next: edit {made.work}, then `ralph run`.")
