"""A batch on many machines: Temporal says who works on what, and a git remote carries the work."""
