"""Names for what rbank does not read, so that a refusal gives the real cause."""

import codecs
import csv
import json
import re
from itertools import islice

# By the first bytes.
BINARY_FILES = {
    b"\x89PNG": "a PNG image",
    b"\xff\xd8\xff": "a JPEG image",
    b"GIF8": "a GIF image",
    b"%PDF-": "a PDF",
    b"PK\x03\x04": "a zip archive or an Office document",
    b"\xfd7zXZ": "compressed with xz, and only gzip and Zstandard are read",
    b"BZh9": "compressed with bzip2, and only gzip and Zstandard are read",
    b"SQLite format 3": "an SQLite database",
    b"PAR1": "a Parquet file",
}
# A line that opens with a speaker's name, in any markup. In lower case it is a setting's name.
SPEAKER = r"(?m)^[^\w\n]*+_*+[^\w\n]{{0,3}}(?:{})(?: said)?(?: \([^)\n]*+\))?[*_ ]*+(?::|$)"
PEOPLE = "User|USER|Human|You|Me"
AGENTS = "Assistant|ASSISTANT|Agent|AI|ChatGPT|Claude|Gemini|Cursor|(?:GitHub )?Copilot"
SAMPLE = 1 << 16


def binary_kind(data: bytes) -> str | None:
    for start, kind in BINARY_FILES.items():
        if data.startswith(start):
            return kind
    if data[257:263] in (b"ustar\0", b"ustar "):
        return "a tar archive"
    if b"\0" not in data[:SAMPLE]:
        return None
    # Text may hold zeros too, left by a crash or by `find -print0`, but not among bytes that are no text.
    text = codecs.getincrementaldecoder(json.detect_encoding(data))("replace").decode(data[:SAMPLE])
    if "\0" in text and "\ufffd" in text and not text.lstrip().startswith(("{", "[")):
        return "a binary file"
    return None


def is_chat_export(text: str) -> bool:
    return all(re.search(SPEAKER.format(names), text[:SAMPLE]) for names in (PEOPLE, AGENTS))


def is_csv(text: str, suffix: str) -> bool:
    """By its name, or by a header of short names above rows of the same width."""
    if suffix in (".csv", ".tsv"):
        return True
    lines = text[:SAMPLE].splitlines(keepends=True)
    for delimiter in ",;\t":
        rows = list(islice(filter(None, csv.reader(lines, delimiter=delimiter)), 5))
        is_even = len(rows) > 1 and all(len(row) == len(rows[0]) > 1 for row in rows)
        if is_even and all(re.fullmatch(r"\w[\w ]{0,30}", name) for name in rows[0]):
            return True
    return False
