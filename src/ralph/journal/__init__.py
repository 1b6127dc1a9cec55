"""A run's events, and the views made from them."""
