"""Plans, task lists, standing prompts and goals."""

from dataclasses import dataclass
from typing import Literal

from ralph.config.option import option


@dataclass(frozen=True, kw_only=True)
class SourceOptions:
    plan: str | None = option(None, "A Markdown checklist to work through.", metavar="FILE")
    tasks: str | None = option(None, "A tasks.json or prd.json to work through.", metavar="FILE")
    prompt: str | None = option(
        None,
        "A standing prompt, or the prompt for a list.",
        flags=("--prompt", "-p"),
        env=("PROMPT_FILE",),
        metavar="FILE",
    )
    dir: str = option(".ralph", "The folder of the plan or the standing prompt.", flags=(), project=False)
    max_attempts: int = option(5, "Passes at one task of a list, in one command.", minimum=1)
    optional_sections: str = option(
        "Optional,Future,Future Enhancements,Nice to Have",
        "Headings whose boxes are not open work.",
        flags=(),
        env=("OPTIONAL_SECTIONS",),
    )
    project_name: str | None = option(
        None, "The project's name, for briefs and notices.", flags=(), env=("PROJECT_NAME",)
    )
    project_type: str | None = option(
        None, "Its language, as a hint to the developer.", flags=(), env=("PROJECT_TYPE",)
    )


@dataclass(frozen=True, kw_only=True)
class StandingOptions:
    session_continuity: bool = option(
        True, "Keep a standing prompt's conversation.", flags=("--continue/--no-continue",), env=("SESSION_CONTINUITY",)
    )
    session_expiry: float = option(24, "Hours for which it is kept.", env=("SESSION_EXPIRY_HOURS",), minimum=0)
    max_test_loops: int = option(
        3, "Passes in a row that report only testing.", flags=(), env=("MAX_CONSECUTIVE_TEST_LOOPS",), minimum=1
    )
    max_done_signals: int = option(
        2, "Passes in a row that wrongly say all is done.", flags=(), env=("MAX_CONSECUTIVE_DONE_SIGNALS",), minimum=1
    )
    test_percentage: float = option(
        30, "Warn if more of the recent passes only test.", flags=(), env=("TEST_PERCENTAGE_THRESHOLD",), minimum=0
    )


@dataclass(frozen=True, kw_only=True)
class GoalOptions:
    judge: str | None = option(None, "AGENT[:MODEL] that judges a goal. By default a cheap model.", metavar="AGENT")
    goal_budget: float | None = option(None, "Dollars for a goal.", flags=(), env=("RALPH_GOAL_BUDGET_USD",), minimum=0)


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    reviews: Literal["off", "end", "each"] = option("off", "Review each task, or all of them at the end.")
    dry_run: bool = option(False, "Say what would be done, and do nothing.", env=("DRY_RUN",))
    live: bool = option(False, "Show the agents' words and tools as they come.", flags=("--live", "-l"))
    show_tool_args: bool = option(False, "With --live, show commands and paths.", env=("LIVE_SHOW_TOOL_ARGS",))
    verbose: bool = option(False, "Show each step, model call and tool call.", flags=("--verbose", "-v"))
    notify: bool = option(False, "Notify the desktop and the webhook.", env=("ENABLE_NOTIFICATIONS",))
    webhook: str | None = option(None, "An address to which --notify posts JSON.", flags=(), project=False)
    backup: bool = option(
        False, "Make a backup branch before each pass.", flags=("--backup", "-b"), env=("ENABLE_BACKUP",)
    )
    shell_init_file: str | None = option(None, "A script whose variables a run gets.", flags=(), project=False)


@dataclass(frozen=True, kw_only=True)
class WorkOptions(SourceOptions, StandingOptions, GoalOptions, RunOptions):
    pass
