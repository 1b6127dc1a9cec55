"""The table of these commands. Every command line imports it, so it imports nothing heavy."""

from ralph.cli.dispatch import Entry, Group

COMMANDS: dict[str, Entry | Group] = {}
