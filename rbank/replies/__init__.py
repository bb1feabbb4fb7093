"""Reading the lessons out of a model's reply."""
