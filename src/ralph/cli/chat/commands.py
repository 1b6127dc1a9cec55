"""The table of these commands. Every command line imports it, so it imports nothing heavy."""

from ralph.cli.dispatch import Entry, Group

COMMANDS: dict[str, Entry | Group] = {
    "chat": Entry("chat.start:chat", 'Give the built-in agent a task, or chat with it. Also `ralph "TASK"`.'),
    "sessions": Group(
        "The built-in agent's saved conversations.",
        {
            "list": Entry("chat.sessions:list_", "List the sessions."),
            "show": Entry("chat.sessions:show", "Show a session and its full history."),
            "clean": Entry("chat.sessions:clean", "Remove old sessions."),
        },
    ),
    "checkpoint": Group(
        "Snapshots of a session's files and conversation.",
        {
            "list": Entry("chat.checkpoints:list_", "List a session's checkpoints."),
            "create": Entry("chat.checkpoints:create", "Make a checkpoint."),
            "show": Entry("chat.checkpoints:show", "Show a checkpoint."),
            "revert": Entry("chat.checkpoints:revert", "Go back to a checkpoint. This can itself be reverted."),
        },
    ),
}
