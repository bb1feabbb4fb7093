"""Secrets in sentences that do not have the name and then the value, which `settings` finds."""

import re
from collections.abc import Iterator

from rbank.text.secret_rules.links import Link
from rbank.text.secret_rules.names import STEMS, what_it_holds
from rbank.text.secret_rules.randomness import is_random
from rbank.text.secret_rules.settings import is_secret
from rbank.text.secret_rules.values import Look, Span, read_value

# In `lowered`, a question mark stands for each character of another script.
HINTS = ("log", "sig", "cred", "pass", "token", "secret", "key", "use ", "?")
# A sentence about logging in has one of these too.
LINKS = (" is ", " as ", " in ", "login", "cred", "?")
# "Log in as admin / x", "credentials: admin:x"
AFTER_USER = (
    r"(?:log(?:ged)? ?in|sign(?:ed)? in|credentials|creds)\b[^\n.]{0,40}?"
    r"(?:as |with |are |: |user )`?[\w.@-]{2,64}`?(?: / |:| with | and )"
)
# "Log in with the password x." The last word is the password, unless it tells where that is.
SIGNS_IN_WITH = (
    r"(?:log ?in|sign in)\b[^\n.]{0,60}? (?:with|using|and) (?:the )?password "
    r"(?=\w{6,64}(?:[.!]\s|[.!]?$))"
)
WHERE_IT_IS = r"\w+ed|given|shown|manager|instead|itself"
# "Use x for the staging API". An id has a prefix, and a commit one letter case.
USED_FOR = r"use(?<!\wuse) `?([a-z\d]{24,})`? (?:for|to|with)\b"
# "Use x as the admin password"
NAMED_AFTER = r" [ai]s (?:the|your|my|our|its) ((?:\w{1,20} ){0,3}?(?:pass\w{4,6}|token|secret|key))\b"
# "Password", "key" and "token" in languages whose words for them have none of the usual stems.
OTHER_LANGUAGES = (
    r"(?:密码|密碼|密钥|口令|令牌|パスワード|비밀번호|Пароль|пароль|Contraseña|contraseña)"
    r"(?:[是为は는:：= ]|es ){1,3}"
)


def find(text: str, lowered: str, hints: set[str]) -> Iterator[Span]:
    if not hints.isdisjoint(("log", "sig", "cred")) and any(link in lowered for link in LINKS):
        yield from _after_user(text, lowered)
        if "pass" in hints:
            yield from _signed_in_with(text, lowered)
    if "use " in hints:
        yield from _used_for(text, lowered)
    if not hints.isdisjoint(STEMS) and (" is " in lowered or " as " in lowered):
        yield from _named_after(text, lowered)
    if not text.isascii():
        yield from _in_other_languages(text)


def _after_user(text: str, lowered: str) -> Iterator[Span]:
    for match in re.finditer(AFTER_USER, lowered):
        value = read_value(text, match.end())
        is_name = re.fullmatch(r"[a-z\d]+(?:[_.-][a-z\d]+)+|[A-Z_\d-]+|.*[=/].*", value.text)
        if len(value.text) >= 7 and not is_name and value.look >= Look.MADE_UP:
            yield value.span


def _signed_in_with(text: str, lowered: str) -> Iterator[Span]:
    for match in re.finditer(SIGNS_IN_WITH, lowered):
        value = read_value(text, match.end())
        if value.look and not re.fullmatch(WHERE_IT_IS, value.text):
            yield value.span


def _used_for(text: str, lowered: str) -> Iterator[Span]:
    for match in re.finditer(USED_FOR, lowered):
        value = text[match.start(1) : match.end(1)]
        if not value.islower() and not value.isupper() and is_random(value):
            yield match.span(1)


def _named_after(text: str, lowered: str) -> Iterator[Span]:
    for match in re.finditer(NAMED_AFTER, lowered):
        previous_word = text[max(match.start() - 200, 0) : match.start()].rpartition(" ")[2]
        value = read_value(text, match.start() - len(previous_word))
        if is_secret(match[1], what_it_holds(match[1]), value, Link.MENTIONED):
            yield value.span


def _in_other_languages(text: str) -> Iterator[Span]:
    for match in re.finditer(OTHER_LANGUAGES, text):
        value = read_value(text, match.end())
        if value.text.isascii() and value.look:
            yield value.span
