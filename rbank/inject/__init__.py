"""`rbank inject`: chooses the lessons for a situation, and lays them out for a prompt."""
