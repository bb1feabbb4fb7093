"""Finds keys, tokens and passwords. Hashes, ids and paths are left alone.

A secret is known by its shape (a vendor's prefix) or by its setting (what it is assigned to), never by
looking random. Each rule runs only on text that holds one of its hints, which keeps clean text cheap.
"""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

MASK = "[REDACTED]"
# No rule matches less than "pwd=" and four characters.
SHORTEST = 8

NAMES = (
    r"pass(?:word|wd|phrase)|[_.-]pass|pwd|secret|token|credentials?"
    r"|(?:api|access|account|secret|private|signing|encryption|master|auth|license|app)[_ -]?key"
    r"|secret[_-]key[_-]base"
)
# An unquoted value ends where a shell word, a URL parameter or a JSON string would.
VALUE = (
    r"""(?:\\?"(?P<double>[^"\\\n]{1,512}+)\\?"|'(?P<single>[^'\n]{1,512}+)'"""
    r"""|[`"']?(?P<bare>(?:[^\s"'`\\,;&]|&(?!\w{1,32}=))++))"""
)
PLAIN_WORDS = (
    r"(?i)true|false|null|none|nil|undefined|string|str|bytes|required|optional|password|secret|token"
)


class Rule(NamedTuple):
    hints: tuple[str, ...]
    # The last group that matched is the secret; with no group, the whole match is.
    pattern: str
    check: Callable[[re.Match[str], str], bool] = lambda match, value: True


def _is_literal(match: re.Match[str], value: str) -> bool:
    """Not a placeholder, a variable or a path."""
    placeholder = r"[$%<{\[(]|\.{0,2}/|~/|[A-Z]:\\|\*{3}|\.{3}|…|(?i:x{4}|your[_ -])"
    return not re.match(placeholder, value) and not re.fullmatch(PLAIN_WORDS, value)


def _looks_made_up(match: re.Match[str], value: str) -> bool:
    """Not a word of prose or a name in code: it mixes letters with digits or signs."""
    if not _is_literal(match, value) or re.match(r"[A-Za-z_][\w.]*[(\[]|[a-z]+://", value):
        return False
    if re.fullmatch(r"[A-Za-z_]+\d?(?:[._-][A-Za-z_]+\d?)+[)}\]:]*", value):
        return False
    mixed_case = len(value) >= 20 and len(re.findall("[a-z][A-Z]", value)) * 6 >= len(value)
    mixed = re.search(r"[\d!@#$%^&*+]", value.rstrip("!*")) and re.search("[A-Za-z]", value)
    return len(value) >= 6 and bool(mixed or mixed_case)


def _is_assigned_secret(match: re.Match[str], value: str) -> bool:
    name, before = match["name"].lower(), match.string[max(match.start() - 12, 0) : match.start()].lower()
    if re.search(r"(?:page|next|continuation|eos|bos|pad)[_-]?$", before):
        return False
    if _looks_made_up(match, value):
        return True
    if not _is_literal(match, value) or len(value) < 4:
        return False
    # A plain word is a secret only where it cannot be code or prose: in quotes, or as NAME=word.
    is_password = "pass" in name or name == "pwd"
    if match.lastgroup != "bare":
        return is_password or (len(value) >= 12 and " " not in value and not value.isupper())
    if re.search(r"[(\[]|^[A-Za-z_]+\.\w|(?i:pass|pwd|secret|token|key)[\w]*\W*$", value):
        return False
    tight = match["sign"] == "=" and (is_password or match["name"].isupper())
    return tight or (is_password and (value.isdigit() or len(value) >= 16))


def _has_digit(match: re.Match[str], value: str) -> bool:
    return bool(re.search(r"\d|[a-z][A-Z]", value))


RULES = (
    Rule(
        ("private key",),
        r"-----BEGIN [A-Z ]{0,24}PRIVATE KEY(?: BLOCK)?-----(?:\\[rn]|\s|[\w-]{4,12}: [\w,-]++"
        r"|[A-Za-z0-9+/=]{16,}+|[A-Za-z0-9+/=]++(?=\s*+(?:\\[rn])*+-----END))*+"
        r"(?:-----END [A-Z ]{1,40}-----)?",
    ),
    Rule(("sk-",), r"(?<![A-Za-z0-9-])sk-(?:[\w-]{20,}+)", _has_digit),
    Rule(("k_live_", "k_test_", "whsec_"), r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,}"),
    Rule(("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"), r"(?:gh[pousr]|github_pat)_\w{20,}"),
    Rule(("glpat-", "xox", "xapp-"), r"(?:glpat|xox[abeprs]|xapp)-[\w-]{10,}", _has_digit),
    Rule(("akia", "asia"), r"(?<![A-Z0-9])(?:AKIA|ASIA)[A-Z0-9]{16}(?![A-Z0-9])"),
    Rule(("aiza", "ya29.", "gocspx-"), r"(?:AIza|ya29\.|GOCSPX-)[\w-]{24,}"),
    Rule(
        ("hf_", "npm_", "gsk_", "r8_", "xai-", "pplx-", "shpat_", "dop_v1_", "lin_api_", "ntn_"),
        r"(?<![A-Za-z0-9])(?:(?:hf|npm|gsk|r8|shpat|dop_v1|lin_api|ntn)_|xai-|pplx-)[A-Za-z0-9]{30,}",
    ),
    Rule(("pypi-", "dckr_pat_", "hvs."), r"(?:pypi-Ag|dckr_pat_|hvs\.)[\w-]{24,}"),
    Rule(("sg.",), r"SG\.[\w-]{16,32}\.[\w-]{16,}"),
    Rule(("eyj",), r"(?<![\w-])eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*+"),
    Rule(("hooks.slack", "api/webhooks"), r"(?:hooks\.slack\.com/services|api/webhooks)/([\w/-]{24,})"),
    Rule(("://",), r"://[^\s:/@\"']{0,128}+:([^\s/\"']{1,256})@(?=[\w\[])", _is_literal),
    Rule(("://",), r"://([\w-]{20,256}+)@", _has_digit),
    Rule(("sig=", "signature=", "key="), r"(?i)[?&](?:sig|[\w-]{0,8}signature|key)=([\w%+/=-]{16,})"),
    Rule(("authorization",), r"(?i)authorization\W{1,6}(?:basic|bearer|token) ([\w.~+/=-]{8,})", _has_digit),
    Rule(("bearer ",), r"(?i)bearer ([\w.~+/=-]{12,})", _looks_made_up),
    Rule(("cookie:",), r"(?i)cookie: ?([\w-]{1,64}=[^\n\"']{8,})", _is_literal),
    Rule(("curl",), r"curl\b[^\n]{0,200}? (?:-u|--user) ?[\"']?[\w.@-]{1,64}:([^\s\"']+)", _is_literal),
    Rule(("mysql", "sshpass"), r"(?:mysql\w{0,8} [^\n]{0,120}?(?<= )-p|sshpass -p ?)" + VALUE, _is_literal),
    Rule(
        ("pass", "pwd", "secret", "token", "key", "credential"),
        rf"(?P<name>(?i:{NAMES}))(?:\\?[\"']|\*\*|`)?(?P<sign>[ \t]{{0,8}}(?::=|=>|[:=](?![=:]))[ \t]{{0,8}})"
        + VALUE,
        _is_assigned_secret,
    ),
    Rule(
        ("pass", "secret", "token", "key"),
        r"(?i:pass(?:word|phrase)|secret|token|(?:api|access)[_ -]?key)(?: is| was| to)? " + VALUE,
        lambda match, value: (
            _looks_made_up(match, value)
            and (len(value) >= 16 or match[0].lower().startswith("pass"))
            and not re.search(r"[/=: ]|\.\w{1,4}$|^\d+[- ][a-z]+$|^[a-z]+-?\d+-[a-z]+$", value)
        ),
    ),
    Rule(
        ("密码", "密钥", "パスワード"), r"(?:密码|密钥|パスワード)[是为は:： ]{1,3}([!-~]{6,})", _is_literal
    ),
)


def redact(text: str) -> str:
    """The text with each secret masked. Redact before clipping: half a secret has lost its shape."""
    if len(text) < SHORTEST:
        return text
    lowered = text.lower()
    for rule in RULES:
        for hint in rule.hints:
            if hint in lowered:
                text = _apply(rule, text)
                break
    return text


def redact_all(value: Any, name: str = "") -> Any:
    """Redact every string in a JSON value. A field's name counts as the setting of its value."""
    if isinstance(value, str):
        return _redact_field(name, value) if len(value) < 200 else _redact_field.__wrapped__(name, value)
    if isinstance(value, dict):
        return {redact_all(key): redact_all(each, key) for key, each in value.items()}
    if isinstance(value, list):
        return [redact_all(each) for each in value]
    return value


# Episodes repeat their field names, tool names and errors many times over.
@lru_cache(4096)
def _redact_field(name: str, value: str) -> str:
    if re.search(rf"(?i)(?:{NAMES})$", name[-24:]) and f'="{MASK}"' in redact(f'{name}="{value}"'):
        return MASK
    return redact(value)


def _apply(rule: Rule, text: str) -> str:
    def mask(match: re.Match[str]) -> str:
        group = match.lastindex or 0
        # The full stop of a sentence, or the bracket round it, is not part of the secret.
        value = match[group].rstrip(".)") if match.lastgroup == "bare" else match[group]
        start = match.start(group) - match.start()
        head, rest = match[0][:start], match[0][start + len(value) :]
        secret = MASK not in value and rule.check(match, value)
        return head + (MASK if secret else value) + rest

    return re.sub(rule.pattern, mask, text)
