"""Learning from files in one step, for what is new: `extract` and `bank` together."""
