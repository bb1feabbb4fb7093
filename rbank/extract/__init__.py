"""From transcripts and replies to experiences. `learn` is the way in."""
