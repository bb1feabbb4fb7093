"""Types and pure helpers that every other layer shares."""
