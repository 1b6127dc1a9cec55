"""A run's journal, made into something to read."""
