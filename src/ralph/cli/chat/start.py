"""`ralph chat`: one task, or the chat."""

import re
from pathlib import Path
from typing import Annotated, Any

import typer

import ralph
from ralph.cli.flags import Json, with_options
from ralph.config.option import options_of
from ralph.config.options.agents import AgentOptions
from ralph.config.options.builtin import AssistantOptions, ProviderOptions, ToolOptions
from ralph.config.options.isolation import IsolationOptions
from ralph.config.options.limits import LimitOptions
from ralph.config.options.loop import CheckOptions
from ralph.errors import UsageError

_KEPT = ("effort", "max_turns", "budget")
_LOOP_ONLY = [
    field.name for group in (AgentOptions, LimitOptions) for field, _ in options_of(group) if field.name not in _KEPT
]
_GROUPS = (ProviderOptions, AgentOptions, LimitOptions, AssistantOptions, ToolOptions, CheckOptions, IsolationOptions)


def _switch(flag: str, help: str) -> Any:
    return typer.Option(flag, help=help)


@with_options(*_GROUPS, without=[*_LOOP_ONLY, "extra_tools"])
def chat(
    invocation: typer.Context,
    settings: "ralph.Settings",
    words: Annotated[
        list[str] | None, typer.Argument(help="In quotes; - reads standard input.", metavar="[TASK]")
    ] = None,
    anthropic: Annotated[bool, _switch("--anthropic", "Use Claude.")] = False,
    openai: Annotated[bool, _switch("--openai", "Use OpenAI.")] = False,
    deepseek: Annotated[bool, _switch("--deepseek", "Use DeepSeek.")] = False,
    gemini: Annotated[bool, _switch("--gemini", "Use Gemini.")] = False,
    model: Annotated[
        str | None, typer.Option("--model", "-m", help="MODEL or PROVIDER/MODEL.", metavar="MODEL")
    ] = None,
    workspace: Annotated[str | None, typer.Option("--workspace", "-w", help="Work there.", metavar="DIR")] = None,
    context: Annotated[
        str | None, typer.Option("--context", help="A file to send with the task.", metavar="FILE")
    ] = None,
    dry_run: Annotated[bool, _switch("--dry-run", "Show what would be changed or run, and only read.")] = False,
    resume: Annotated[bool, _switch("--resume", "Resume the last session here, or the one whose id follows.")] = False,
    session: Annotated[str | None, typer.Option("--session", help="Resume this session.", metavar="ID")] = None,
    new_session: Annotated[bool, _switch("--new-session", "Start a new session.")] = False,
    checkpoint: Annotated[str | None, typer.Option("--checkpoint", help="Make one first.", metavar="NAME")] = None,
    json: Json = False,
) -> int:
    """Without a task it opens the chat. A task that did not end is carried on by the same command."""
    from ralph.cli.chat.opening import Wishes, open_and_run
    from ralph.text import read_text

    words = list(words or ())
    if (named := _id_after_resume(invocation.obj.arguments)) in words:
        words.remove(session := str(named))
    if len(words) > 1:
        raise UsageError('Put the task in quotes, as in: ralph "fix the flaky test"')
    if new_session and (resume or session):
        raise UsageError("Pass --resume or --new-session, not both.")
    task = read_text(Path("/dev/stdin")) if words == ["-"] else next(iter(words), None)
    if task is not None and not task.strip():
        raise UsageError("The task is empty. Say what to do.")
    flags = {"anthropic": anthropic, "openai": openai, "deepseek": deepseek, "gemini": gemini}
    settings = _with_provider(settings.with_(model=model) if model else settings, [n for n in flags if flags[n]])
    extra = "" if context is None else read_text(Path(context))
    if context is not None and not extra.strip():
        raise UsageError(f"{context} is empty. Fill it, or drop --context.")
    return open_and_run(
        Wishes(task, extra, workspace, session, resume, new_session, checkpoint, dry_run, json), settings
    )


def _id_after_resume(arguments: tuple[str, ...]) -> str | None:
    """A task is a sentence, so one word there is an id, even a mistyped one."""
    following = arguments[arguments.index("--resume") + 1 :][:1] if "--resume" in arguments else ()
    return next((word for word in following if re.fullmatch(r"[0-9A-Za-z]+", word)), None)


def _with_provider(settings: "ralph.Settings", flagged: list[str]) -> "ralph.Settings":
    chosen = {*flagged, *filter(None, [settings.provider])}
    if len(chosen) > 1:
        raise UsageError(f"Choose one provider, not {' and '.join(sorted(chosen))}.")
    if not chosen or chosen == {"local"}:
        return settings
    if settings.base_url and chosen != {"openai"}:
        raise UsageError(f"--base-url is for OpenAI-compatible servers. Drop it or the choice of {chosen.pop()}.")
    # The flag also outranks an address in the user's settings.
    return settings.with_(provider=chosen.pop(), base_url=settings.base_url)
