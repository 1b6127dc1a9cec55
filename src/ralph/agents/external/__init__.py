"""Agent CLIs: one runner, and an adapter for each that builds its arguments and reads its events."""
