"""The agent that talks to a model's API directly."""
