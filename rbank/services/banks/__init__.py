"""Reading what `bank` takes: `extract`'s lines, episodes, and other tools' banks."""
