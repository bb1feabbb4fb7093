"""`rbank extract`: from transcripts and replies to experiences. `run.py` is the way in."""
