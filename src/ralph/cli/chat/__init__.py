"""The built-in agent on its own."""
