"""Loops in the current checkout."""
