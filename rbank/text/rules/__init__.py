"""The one finder of rules in what a user says, and what a rule is about."""
