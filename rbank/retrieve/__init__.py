"""`rbank retrieve`: finds the past tasks most like a new one, through an index in the cache."""
