"""Many requests at once, and reports."""
