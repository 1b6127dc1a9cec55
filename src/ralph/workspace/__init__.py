"""Sandboxes, git, snapshots, checks, processes and isolation."""
