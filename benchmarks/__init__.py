"""Measurements. `python -m benchmarks` runs them; docs/benchmarks.md has the method and the figures."""
