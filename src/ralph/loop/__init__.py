"""The state machine that takes work to a verdict."""
