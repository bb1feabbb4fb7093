"""What kind of file a command was given, and what it holds."""
