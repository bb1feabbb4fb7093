"""Finds long runs of certain characters, several times faster than a pattern that is tried at each place."""

ALPHANUMERIC = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"


class LongRuns:
    def __init__(self, characters: str, shortest: int) -> None:
        """The characters must be ASCII, and not "?"."""
        self._shortest = b"x" * shortest
        self._table = bytes(ord("x" if chr(code) in characters else " ") for code in range(256))

    def find(self, text: str) -> list[tuple[int, int]]:
        """Where each run starts and ends."""
        if len(text) < len(self._shortest):
            return []
        # An x for each of the characters, and a space for any other and for the end.
        shape = text.encode("ascii", "replace").translate(self._table) + b" "
        runs, end = [], 0
        while (start := shape.find(self._shortest, end)) >= 0:
            end = shape.find(b" ", start)
            runs.append((start, end))
        return runs
