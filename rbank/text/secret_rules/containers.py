"""Secrets that have no telling name, but lie within something that has: cookies, and Kubernetes Secrets."""

import re
from collections.abc import Iterator

from rbank.text.secret_rules.values import Look, Span, look_of, read_value

HINTS = ("cookie", "curl", "secret")
COOKIES = r"(?:cookies?(?:\\?[\"'])? ?[:=,]|--cookie| -b) ?"
COOKIE = r"""[ "'\\{]{0,4}([\w.-]{1,64})(?:=|["']: ?["'])([^\s;,"'`\\]{0,4096}[^\s;,"'`\\.])["']?[;,]?"""
COOKIE_ATTRIBUTES = ("path", "domain", "expires", "max-age", "samesite")
# The lines that are indented below `data:`, or the object that follows it.
SECRET_DATA = r"""(?m)^( *+)(?:data|stringData):\n((?:\1 ++.*\n?)++)|"(?:data|stringData)": ?\{([^{}]*+)"""


def find(text: str, lowered: str, hints: set[str]) -> Iterator[Span]:
    if "cookie" in hints or "curl" in hints:
        yield from _cookies(text, lowered)
    if "kind" in lowered and "Secret" in text:
        yield from _kubernetes_secrets(text)


def _cookies(text: str, lowered: str) -> Iterator[Span]:
    position = 0
    while header := re.compile(COOKIES).search(lowered, position):
        position = header.end()
        while cookie := re.compile(COOKIE).match(text, position):
            position = cookie.end()
            if cookie[1].lower() not in COOKIE_ATTRIBUTES and _is_session(cookie[2]):
                yield cookie.span(2)


def _is_session(value: str) -> bool:
    """As opposed to a preference, such as a language or a theme."""
    return len(value) >= 8 and look_of(value) >= Look.MADE_UP


def _kubernetes_secrets(text: str) -> Iterator[Span]:
    """Every value of a Secret is one, whatever its name."""
    start = 0
    for document in text.split("\n---"):
        if re.search(r'kind"?: "?Secret\b', document):
            for data in re.finditer(SECRET_DATA, document):
                for entry in re.finditer(r'(?<=[\w"]): ++', data[0]):
                    value = read_value(text, start + data.start() + entry.end())
                    if value.look >= Look.MADE_UP or value.text.endswith("="):
                        yield value.span
        start += len(document) + len("\n---")
