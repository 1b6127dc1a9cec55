"""Pipelines of steps that call the public API."""
