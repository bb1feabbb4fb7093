"""`rbank bank`: reads lessons and episodes from any input, and adds them to a pool."""
