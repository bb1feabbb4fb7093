"""Lessons that a transcript proves, found by rule and with no model."""
