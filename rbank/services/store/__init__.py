"""Where a pool lives, and how it is read and changed."""
