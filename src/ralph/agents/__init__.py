"""The Agent seam and its implementations."""
