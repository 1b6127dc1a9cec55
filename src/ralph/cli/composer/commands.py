"""The table of these commands. Every command line imports it, so it imports nothing heavy."""

from ralph.cli.dispatch import Entry, Group

_IN_BOTH = {
    "distill": Entry("composer.writing:distill", "Rewrite a request, with its documents, as one better request."),
    "retro": Entry("composer.writing:retro", "Turn a run's reviews into lessons for the project."),
}
COMMANDS: dict[str, Entry | Group] = {
    "list": Entry("composer.sessions:list_", "List the compositions."),
    "compose": Entry("composer.compose:compose", "Take a request through a composition.", passes_on=True),
    "resume": Entry("composer.compose:resume", "Carry on where a composition stopped.", passes_on=True),
    "sessions": Entry("composer.sessions:sessions", "List the paused and the finished compositions."),
    "clean": Entry("composer.sessions:clean", "Remove compositions, with their sandboxes."),
    **_IN_BOTH,
}
IN_SANDBOX: dict[str, Entry | Group] = {
    "start": Entry("composer.start:start", "Make a sandbox and run a role or the loop in it.", passes_on=True),
    "log": Entry("composer.watching:log", "Show what a run has done, or follow it."),
    "stop": Entry("composer.watching:stop", "Stop a run, as Ctrl-C would."),
    **_IN_BOTH,
}
