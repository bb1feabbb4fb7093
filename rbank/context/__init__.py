"""Working memory: what an agent must not lose in the middle of a task, kept by name in the pool."""
