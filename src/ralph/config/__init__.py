"""Settings, where they come from, and the prompt loader."""
