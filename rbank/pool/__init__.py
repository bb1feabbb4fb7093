"""What a pool holds, and the stores that keep it."""
