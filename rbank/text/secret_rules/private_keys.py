"""Private keys, whatever stands round their lines, and with either end or both cut off.

Line numbers, file names, quotes and escapes come in too many forms to list. So a key is read as a chain of
pieces of base64 that lie close together, and all from the first piece to the last is masked.
"""

import re
from collections.abc import Iterator

from rbank.text.secret_rules.randomness import is_random
from rbank.text.secret_rules.runs import ALPHANUMERIC, LongRuns
from rbank.text.secret_rules.values import Span

# How the body of a private key starts, in OpenSSH, PKCS #1, PKCS #8, SEC 1 and Ed25519.
OPENINGS = ("b3BlbnNzaC1rZXk", "IBAAK", "IBADANBg", "MHcCAQEE", "MIGHAgEAMB", "MC4CAQAwBQ")
HINTS = ("private", "\n", "\\n", "mii", "b3blbnnz")
# A whole line of a key is 64 characters wide, or 70 in OpenSSH. A diff's + adds one.
WHOLE_LINES = LongRuns(ALPHANUMERIC + "+/", 64)
WIDTHS = (64, 65, 70, 71)
FEWEST_UNMARKED_LINES = 3
PIECE = (
    r"(?P<marker>(?:-{4,5} ?)?(?:BEGIN|END) [A-Z\d ]{0,32}(?:KEY(?: BLOCK)?|CERTIFICATE)(?: ?-{4,5})?"
    r"|Private-Lines:)"
    r"|\\u[0-9a-f]{4}|\\[nrt]"  # Read, so that its letters are not taken for the start of a line.
    r"|(?P<base64>[A-Za-z0-9+/]{16,}+={0,2})"
)
SHORT_LAST_LINE = r"[^\n]{0,12}?(?:\n|\\n)[^\n]{0,80}?[A-Za-z0-9+/]{2,15}={1,2}(?![\w=]|[\"' ]\w)"
# Between two pieces there is room for a few header lines, each behind a file's name.
WIDEST_GAP = 400
MOST_LINES_BETWEEN = 5
# Anything shorter, if alone, is more likely an id in a sentence about keys.
SHORTEST_BODY = 32


def find(text: str, lowered: str, hints: set[str]) -> Iterator[Span]:
    if "private" not in hints and not WHOLE_LINES.find(text):
        return
    for chain in _chains(text):
        body = [piece[0] for piece in chain if not piece["marker"]]
        if sum(map(len, body)) < SHORTEST_BODY:
            continue
        marker = chain[0]["marker"] or chain[-1]["marker"]
        is_key = "PRIVATE" in marker.upper() if marker else _is_unmarked_key(text, chain)
        if is_key:
            yield chain[0].start(), _end(text, chain[-1])


def _is_unmarked_key(text: str, chain: list[re.Match[str]]) -> bool:
    """The middle of a certificate looks the same, but nothing is lost with it."""
    if any(opening in chain[0][0][:20] for opening in OPENINGS):
        return True
    lines = [piece for piece in chain if len(piece[0]) in WIDTHS]
    is_checksum = text.endswith("sha384-", 0, chain[0].start())
    return len(lines) >= max(FEWEST_UNMARKED_LINES, len(chain) - 2) and not is_checksum


def _chains(text: str) -> Iterator[list[re.Match[str]]]:
    """Each group of pieces that lie close together. A marker can only start a group or end it."""
    chain: list[re.Match[str]] = []
    for piece in re.finditer(PIECE, text):
        marker = piece["marker"] or ""
        if not marker and not (piece["base64"] and _is_base64(piece[0])):
            continue
        is_end = "END " in marker
        if chain and ((marker and not is_end) or not _is_close(text[chain[-1].end() : piece.start()])):
            yield chain
            chain = []
        chain.append(piece)
        if is_end:
            yield chain
            chain = []
    yield chain


def _is_base64(piece: str) -> bool:
    """As opposed to a path or a hash."""
    if re.fullmatch("[0-9a-f]+", piece):
        return False
    return is_random(piece) or (len(piece) >= 60 and piece.count("/") < 5)


def _is_close(gap: str) -> bool:
    return len(gap) <= WIDEST_GAP and gap.count("\n") <= MOST_LINES_BETWEEN


def _end(text: str, last: re.Match[str]) -> int:
    """With no END line, the key's last line may be too short to be a piece. Its padding gives it away."""
    match = None if last["marker"] else re.compile(SHORT_LAST_LINE).match(text, last.end())
    return (match or last).end()
