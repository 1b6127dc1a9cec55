"""The built-in agent."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from ralph.config.option import option

Language = Literal["rust", "ts", "typescript", "python", "go", "java", "cpp", "c"]


def _model_of(provider: str) -> str | None:
    return option(None, f"The model that {provider} defaults to.", flags=(), keys=(f"providers.{provider}.model",))


@dataclass(frozen=True, kw_only=True)
class ProviderOptions:
    provider: Literal["anthropic", "openai", "deepseek", "gemini", "local"] | None = option(
        None, "Whose models the built-in agent uses. Unset, the first with a key.", keys=("defaults.provider",)
    )
    base_url: str | None = option(
        None,
        "An OpenAI-compatible server to use instead.",
        keys=("providers.local.base_url",),
        project=False,
        metavar="URL",
    )
    anthropic_model: str | None = _model_of("anthropic")
    openai_model: str | None = _model_of("openai")
    deepseek_model: str | None = _model_of("deepseek")
    gemini_model: str | None = _model_of("gemini")
    local_model: str | None = _model_of("local")
    context_window: int | None = option(
        None, "Tokens that the model can hold. Unset, looked up.", flags=(), minimum=1000
    )
    auto_compact: bool = option(
        True, "Shorten a conversation that nears that size.", flags=(), keys=("compaction.enabled",)
    )
    compaction_threshold: float = option(
        80, "Percent of the context at which to do so.", flags=(), keys=("compaction.threshold_pct",), minimum=1
    )
    keep_recent_turns: int = option(
        3, "Turns that compaction leaves as they are.", flags=(), keys=("compaction.keep_recent_turns",), minimum=1
    )


@dataclass(frozen=True, kw_only=True)
class ToolOptions:
    lsp: Sequence[Language] = option(
        (), "Navigate with this language's server: rust, ts, python, go, java or cpp. Repeatable.", metavar="LANGUAGE"
    )
    extra_tools: Sequence[str] = option(
        (), "A further built-in tool for the loop's roles. Repeatable.", flags=("--tool",), metavar="NAME"
    )
    auto_test: bool = option(False, "Run the tests after each turn that changes files.", keys=("testing.auto_test",))
    test_command: str = option(
        "", "What auto-test and run_test run. Unset, the checks.", flags=(), keys=("testing.cmd",)
    )
    test_retries: int = option(
        3, "Failures in a row after which auto-test gives up.", flags=(), keys=("testing.max_retries",), minimum=1
    )
    build_command: str = option("", "What run_build runs. Unset, it is detected.", flags=())
    # A project that could name any variable would have that secret sent to a search service.
    brave_key_variable: str = option(
        "BRAVE_API_KEY",
        "The variable with the Brave Search key.",
        flags=(),
        keys=("search.brave_api_key_env",),
        project=("BRAVE_API_KEY",),
    )
    serp_key_variable: str = option(
        "SERP_API_KEY",
        "The variable with the SerpAPI key.",
        flags=(),
        keys=("search.serp_api_key_env",),
        project=("SERP_API_KEY",),
    )
    search_url: str | None = option(None, "An address to use instead of the search service's.", flags=(), project=False)


@dataclass(frozen=True, kw_only=True)
class AssistantOptions:
    no_confirm: bool = option(False, "Overwrite, delete and run commands without asking.", project=False)
    confirm_overwrites: bool = option(
        True, "Ask before a file is replaced.", flags=(), keys=("defaults.confirm_overwrites",)
    )
    auto_resume: bool = option(True, "Offer to resume the last session.", flags=(), keys=("session.auto_resume",))
    clean_after_days: float = option(
        30,
        "Days after which a session is removed; 0 for never.",
        flags=(),
        keys=("session.clean_after_days",),
        minimum=0,
    )
    auto_checkpoint: bool = option(
        False,
        "Make a checkpoint before each destructive step.",
        keys=("checkpoints.auto_checkpoint_before_destructive",),
    )
    checkpoint_commits: bool = option(False, "Commit at checkpoints.", flags=(), keys=("checkpoints.git_commit",))
    checkpoint_commit_threshold: int = option(
        5,
        "Commit only if more files than this changed.",
        flags=(),
        keys=("checkpoints.git_commit_threshold",),
        minimum=0,
    )


@dataclass(frozen=True, kw_only=True)
class BuiltinOptions(AssistantOptions, ToolOptions, ProviderOptions):
    """All of the above."""
