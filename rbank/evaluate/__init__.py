"""Runs the user's agent with and without its lessons, and says whether they help."""
