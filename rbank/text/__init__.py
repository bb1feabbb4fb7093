"""Pure helpers for text that rbank did not write: sentences, rules, times and secrets."""
