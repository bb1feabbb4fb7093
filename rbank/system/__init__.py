"""Files, folders, JSON and this user's projects."""
