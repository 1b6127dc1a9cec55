"""The commands, and all that draws on a terminal."""
