"""What a model says of when its lesson is to be given."""

import re
from typing import NamedTuple

TASK, STANDING, ERROR = "task", "standing", "error"
# The kind's name however it is decorated, but not the template's list of all three.
KIND_NAME = rf"(?i)[\W_]*+({TASK}|{STANDING}|{ERROR})(?: lesson)?(?![^\W_])(?!(?:,| or| ?[|/]) ?{STANDING})"


class Kind(NamedTuple):
    name: str = TASK
    # The error, as the model quoted it.
    quote: str = ""


def read_kind(text: str) -> Kind:
    """From a field such as "standing" or "error: `make: not found`". Anything else means a task lesson."""
    match = re.match(KIND_NAME, text)
    if not match:
        return Kind()
    name = match[1].lower()
    if name != ERROR:
        return Kind(name)
    for line in text[match.end() :].split("\n"):
        # Only the letters at its ends are sure to be the error's own.
        quote = re.search(r"[^\W_](?:.*[^\W_])?", line)
        if quote and not re.fullmatch(r"\s*+```\w*+\s*+", line):
            return Kind(ERROR, quote[0])
    return Kind(ERROR)
