"""A long conversation as a briefing that work can be resumed from."""
