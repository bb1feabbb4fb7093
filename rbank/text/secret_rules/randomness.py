"""Tells what a generator made from what a person wrote."""

import re
from itertools import pairwise

# A value is judged by so much of it, which keeps every check quick.
LONGEST_JUDGED = 200
SHORTEST_RANDOM = 8
# Names in code are seldom this odd, and generated strings seldom less.
ODDNESS_OF_RANDOM = 0.25

WORD = r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+"
# Technical words and quantities. A digit in one of these is no sign of a secret.
TERMS = (
    r"(?i)(?<![a-z\d])(?:"
    r"(?:base|sha|md|aes|rsa|[hre]s|utf|u?int|float|oauth|argon|pbkdf|pkcs|tls|ipv|x|ed|rfc|iso|v|u)-?\d{1,5}"
    r"|utf8mb4|s3|ec2|k8s|2fa|b64|1password|argon2id"
    r"|\d+-?(?:[mkg]?[sbhdm]|(?:bit|byte|char|character|digit|sec|second|min|minute|hour|day)s?)"
    r")(?![a-z\d])"
)
# The letters that commonly follow each letter within a word, much as counted in Python's standard library.
FOLLOWERS = {
    "a": "bcdfgiklmnprstuvwxyz",
    "b": "abcdeijlmoprstuy",
    "c": "acdefhiklmnoprstuvy",
    "d": "abcdefgilmnoprstuy",
    "e": "abcdefghiklmnopqrstuvwxy",
    "f": "acdefilnoprstuy",
    "g": "aceghilmnorstu",
    "h": "adeilmnorstuy",
    "i": "abcdefgklmnoprstvxz",
    "j": "aeosu",
    "k": "aegilnosuw",
    "l": "abcdefilnoprstuvy",
    "m": "abdeiklmopstuy",
    "n": "acdefghiklmnoprstuvy",
    "o": "abcdefgiklmnoprstuvwx",
    "p": "acdefhikloprstuwy",
    "q": "lu",
    "r": "abcdefgiklmnoprstuvwy",
    "s": "abcdefghiklmnopqrstuvwy",
    "t": "abcdefhiklmnoprstuvwyz",
    "u": "abcdefgilmnoprst",
    "v": "aeio",
    "w": "acdehilnorst",
    "x": "acefilptx",
    "y": "bceilmnopst",
    "z": "aeio",
}


def is_random(value: str) -> bool:
    value = value[:LONGEST_JUDGED]
    # Hexadecimal has so few letters that it may read well by chance.
    if re.fullmatch(r"[\da-fA-F-]{12,}", value) and len(re.findall(WORD, value)) > 3:
        return any(character.isalpha() for character in value)
    return oddness(value) >= ODDNESS_OF_RANDOM


def oddness(value: str) -> float:
    """Oddities for each letter or digit, or 0 if there are too few to tell."""
    parts = re.findall("[A-Za-z0-9]+", re.sub(TERMS, "", value[:LONGEST_JUDGED]))
    size = sum(map(len, parts))
    return sum(map(_oddities, parts)) / size if size >= SHORTEST_RANDOM else 0


def _oddities(part: str) -> float:
    """What makes letters and digits hard to read: many words, very short words, and rare pairs of letters."""
    words = re.findall(WORD, part)
    count = (len(words) - 1) / 2
    # One short word is common, as in `userId`.
    count += max(sum(len(word) < 3 for word in words) - 1, 0)
    for word in filter(str.isalpha, words):
        count += sum(second not in FOLLOWERS[first] for first, second in pairwise(word.lower()))
    return count
