"""The built-in agent on its own, with sessions and checkpoints."""
