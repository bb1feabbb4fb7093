"""Judges whether a name, such as a variable's, a field's or a flag's, holds a secret."""

import re
from enum import IntEnum
from functools import lru_cache

from rbank.text.secret_rules.randomness import WORD

LONGEST_NAME = 64
# Every such name has one of these in it.
STEMS = (
    *("pass", "pw", "psk", "mnemonic"),
    *("secret", "token", "cred", "auth", "bearer", "sessid", "jsessionid"),
    *("key", "salt", "pepper", "_pat", "signing", "_cookie"),
)

# A name's last word, by what it holds.
PASSWORD = (
    r"\w*pass(?:word|wd|phrase|code|wort)|(?:db|store|key|require|ssh|admin|root|user)pass"
    r"|\w*pwd|\w{0,5}pw|psk|masterauth|mnemonic"
)
TOKEN = (
    r"\w*(?:secret|token)|\w*sessid|jsessionid|credentials?|creds|authorization|bearer"
    r"|(?:api|access|secret|private|auth|app)key"
)
MAYBE = r"\w*key|\w?auth|salt|pepper|pat|signing|cookie|secrets|tokens|keys"
# Before "key", these make it a credential. Most other keys are those of a map, a cache or a table.
KEY_KINDS = (
    r"api|access|account|secret|private|encryption|master|auth|licen[cs]e|app|subscription|shared|admin"
    r"|unseal|recovery|signing|jwt|hmac|aes"
)
# These come just before the word for a secret, and make it something else.
OTHER_KINDS = (
    r"page|next|continuation|pagination|sync|cancel\w*|[eb]os|pad|unk|sep|cls|mask|stop|unexpected|design"
    r"|cache|idempotency|primary|foreign|sort|partition|row|object|s3|lesson|dedup\w*|routing|project|issue"
    r"|public|pub|publishable|site|host|gpg|pgp|kms|existing|pull|first|second|third|last"
)
# These make the name a switch: USE_TOKEN.
SWITCHES = r"use|has|is|needs?|show|hide|ask"
# These come after it, and change nothing: SECRET_KEY_BASE, API_KEY_PROD.
QUALIFIERS = r"\d+|v|value|base|plain|text|raw|b|hex|prod\w*|dev|staging|test|live|old|new|confirm\w*"
# These come after it, and name a fact about the secret.
FACTS = (
    r"ids?|name|file|path|dir|ur[li]|arn|ref|type|hash|digest|sha|fingerprint|checksum|version|prefix|address"
    r"|endpoint|pattern|regex|chars|alphabet|format|commit"
)
# Other things that are random, and often stand beside a secret.
OTHER_THINGS = r"u|user|username|client|account|kid|request|trace|session|nonce|state|etag|cursor|md|rsa|ed"


class Holds(IntEnum):
    NOTHING = 0
    MAYBE = 1  # PAYMENTS_KEY, TOKEN_GITHUB: a secret if the value is long and random
    TOKEN = 2  # what a machine makes
    PASSWORD = 3  # what a person makes, so it may be a plain word


@lru_cache(4096)
def what_it_holds(name: str) -> Holds:
    """The last word of a name says what it holds: DB_PASSWORD is a password, and PASSWORD_LENGTH a length."""
    if not any(stem in name.lower() for stem in STEMS):
        return Holds.NOTHING
    words = [word.lower() for word in re.findall(WORD, name)]
    while len(words) > 1 and re.fullmatch(QUALIFIERS, words[-1]):
        words.pop()
    if holds := _judge(words):
        return holds
    if len(words) > 1 and not re.fullmatch(FACTS, words[-1]) and _judge(words[:-1]) > Holds.MAYBE:
        return Holds.MAYBE
    return Holds.NOTHING


def is_other_kind(word: str) -> bool:
    """Whether a "key" or a "token" that follows this word is no secret."""
    return bool(re.fullmatch(OTHER_KINDS, word.lower()))


def is_about_something_else(name: str) -> bool:
    """Whether a name says that its value is an id, a hash, a user or the like."""
    others = f"{FACTS}|{OTHER_KINDS}|{OTHER_THINGS}"
    return any(re.fullmatch(others, word.lower()) for word in re.findall(WORD, name))


def _judge(words: list[str]) -> Holds:
    before, last = ["", "", *words][-2:]
    if is_other_kind(before) or re.fullmatch(SWITCHES, before):
        return Holds.NOTHING
    if re.fullmatch(PASSWORD, last):
        return Holds.PASSWORD
    if last == "pass":
        # By itself it is as often a verb, or the verdict of a test.
        return Holds.PASSWORD if before and before not in ("proxy", "fastcgi", "uwsgi") else Holds.TOKEN
    if re.fullmatch(TOKEN, last) or (last == "key" and re.fullmatch(KEY_KINDS, before)):
        return Holds.TOKEN
    if (last == "auth" and before) or (before, last) == ("key", "data"):
        return Holds.TOKEN
    return Holds.MAYBE if re.fullmatch(MAYBE, last) else Holds.NOTHING
