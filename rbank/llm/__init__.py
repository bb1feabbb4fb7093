"""Asking a model: the backends, a cache of their answers, and capped, concurrent batches of calls."""
