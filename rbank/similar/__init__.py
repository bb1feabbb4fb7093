"""Telling a repeated lesson from a different one that only looks like it."""
