"""Findings about past runs: what keeps failing, what goes with success, and what changed."""
