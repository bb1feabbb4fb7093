"""What the words of a command say of the files that they name."""

import re

from rbank.obstacles.likeness import likeness

# Of 100.
ALIKE_NAMES = 80
CONFIG_FILE = r"(?i)\.env[\w.]*|\.\w+rc|.*conf(?:ig|test)?\b.*|.+\.(?:toml|ini|cfg)|package\.json"


def is_path(word: str) -> bool:
    return re.match(r"(?!-|\w+=)\S*(?:/|\.[a-z]{1,4}$)", word) is not None


def is_configuration(path: str) -> bool:
    return re.fullmatch(CONFIG_FILE, file_name(path)[:100]) is not None


def is_other_place(wrong: str, right: str) -> bool:
    """Whether two paths may be a guess at a file, and the file itself."""
    names = file_name(wrong), file_name(right)
    return wrong != right and (names[0] == names[1] or likeness(*names) >= ALIKE_NAMES)


def file_name(path: str) -> str:
    return path.rstrip("/").replace("\\", "/").rpartition("/")[2]
