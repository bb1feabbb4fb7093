"""Places for a secret that one pattern each describes: in URLs, and in formats that go by position."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from rbank.text.secret_rules.values import Look, Span, look_of


class Place(NamedTuple):
    # The pattern is tried only on text that has this, in any letter case.
    hint: str
    # Its one group is the value.
    pattern: str
    # The least that the value must look like.
    least: Look


# A password that was not escaped may hold any sign, so it runs to the @ that a host follows.
HOST = r"(?:[\w.$%{}<>-]{1,256}+|\[[\da-f:]{2,40}\])?+(?::[\d${<][\w${}<>]{0,40}+)?+(?![@!#^*+=]|:\S)"
PASSWORD = rf"""((?:(?!://)[^\s"'`]){{1,256}}?)@{HOST}"""
MIXED_CASE = r"""(?=\S{0,63}[A-Z])(?=\S{0,63}[a-z])([\w!#$%^&*+-]{8,64}+)(?![@/:(])"""

IN_URLS = (
    # scheme://user:password@host, where a number and a slash after the colon are a port and a path
    Place("://", rf"""://[^\s:/"'\[]{{0,128}}+:(?!\d{{1,5}}[/?#,]|\$\{{){PASSWORD}""", Look.WORDS),
    # scheme://token@host
    Place("://", r"://(?<!ssh://)([\w-]{16,256}+)(?::(?:x-oauth-basic)?)?@", Look.RANDOM),
    # user:password@tcp(host), user:password@host:port
    Place("@", r""":([^\s"'`:]{1,128})@tcp\(""", Look.WORDS),
    Place(
        "@",
        r""":(?<=\w:)([^\s"'`:/]{6,128})@(?:unix\(|[(/]|[A-Za-z][\w.-]{0,128}+(?::\d|/)|\d{1,3}(?:\.\d{1,3}){3})""",
        Look.MADE_UP,
    ),
    # Oracle's user/password@host
    Place("@", r"jdbc:oracle:\w{1,8}:\w{1,64}/([^\s@]{1,128})@", Look.WORDS),
    # A signed URL, and parameters that hold a key without saying so
    Place("sig", r"(?:\?|&|;|, )[\w-]{0,8}(?i:sig(?:nature)?)=([\w%+/=-]{16,})", Look.MADE_UP),
    Place("://", r"[?&](?i:code|appid)=([\w%+/=.-]{20,})", Look.RANDOM),
    # Whoever has a webhook's address can post to it.
    Place("hook", r"hooks\.slack\.com/\w{1,12}/([\w/-]{24,})", Look.MADE_UP),
    Place("hook", r"(?:api/webhooks|office\.com/webhookb2)/([\w/@-]{24,})", Look.MADE_UP),
)
IN_FORMATS = (
    # SQL
    Place("identified ", r"""(?i)identified (?:with \w{1,32} )?by ["']([^"'\n]{1,256})["']""", Look.WORDS),
    Place("identified ", r"(?i)identified by ([\w#$]{1,128})", Look.MADE_UP),
    Place("password '", r"(?i)(?:with|encrypted|login) password '([^'\n]{1,256})'", Look.WORDS),
    # .pgpass: host:port:database:user:password
    Place(
        ":",
        r""":(?:\d{4,5}|\*):[A-Za-z*][\w*-]{0,63}:[A-Za-z*][\w*.@-]{0,63}:([^\s"'`:]{0,128}[^\s"'`:.,])""",
        Look.WORDS,
    ),
    # .netrc
    Place(
        "machine ", r"machine \S{1,128}\s{1,16}login \S{1,128}\s{1,16}password ([^\s`\"']{1,256})", Look.WORDS
    ),
    # Hashes as in /etc/shadow and .htpasswd, from which a weak password can be had
    Place(":", r":(\$(?:\d|y|apr1|argon2\w{1,2})\$[\w./$=,+]{20,})", Look.MADE_UP),
    Place("$2", r"(\$2[aby]\$\d\d\$[\w./]{50,})", Look.MADE_UP),
    # A Telegram bot's number and key
    Place(":aa", r"(?<!\d)(\d{8,10}:AA[\w-]{24,})", Look.MADE_UP),
    # The private part of a JSON Web Key
    Place('"kty"', r'"(?:[dpqk]|d[pq]|qi)": ?"([\w-]{20,})"', Look.RANDOM),
    # After the name of a well-known account: admin:x
    Place("admin:", rf"admin(?<![\w:]admin):{MIXED_CASE}", Look.MADE_UP),
    Place("root:", rf"root(?<![\w:]root):{MIXED_CASE}", Look.MADE_UP),
    # Redis
    Place("auth ", r"AUTH(?<!\wAUTH) (?:[a-z]{1,32} )?([^\s\"'`]{0,128}[^\s\"'`.,])", Look.MADE_UP),
)
PLACES = IN_URLS + IN_FORMATS
HINTS = {place.hint for place in PLACES}


def find(text: str, lowered: str, hints: set[str]) -> Iterator[Span]:
    for place in PLACES:
        if place.hint in hints:
            for match in re.finditer(place.pattern, text):
                if look_of(match[1]) >= place.least:
                    yield match.span(1)
