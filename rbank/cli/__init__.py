"""The commands. Each parses its flags, calls an operation and prints the result."""
