"""Findings, the review parser and the ignore list. Nothing here does I/O."""
