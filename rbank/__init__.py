"""Lets LLM agents learn from their own runs."""
