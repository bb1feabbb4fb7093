"""Checks a pool, and makes the repairs that lose nothing."""
