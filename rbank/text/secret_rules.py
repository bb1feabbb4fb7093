"""What a key, a token or a password looks like.

A secret is known by its shape (a vendor's prefix) or by its setting (what it is assigned to), never by
looking random, so hashes, ids and paths are left alone.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

NAMES = (
    r"(?i:pass(?:word|wd|phrase)|(?:[_.-]|db)pass|pwd|secret|token|credentials?|_auth|authorization"
    r"|(?:api|access|account|secret|private|signing|encryption|master|auth|license|app"
    r"|subscription)[_ -]?key)"
    r"(?:_(?!FILE|PATH|DIR|NAME|ID|UR[LI]|TYPE|COUNT|LIMIT|ENV|ARN|HASH)[A-Z0-9]{1,12})?"
    r'|_KEY|secret_key_base|\bpass|\bauth(?=")'
)
# What a name may start with and still be no secret's.
HARMLESS = r"(?:page|next|continuation|[eb]os|pad|cache|primary|foreign|sort|partition|public)[_-]?$"
SIGN = r"(?:\\?[\"']\]?|\*\*|`)?(?P<sign>(?:: str)?[ \t]{0,8}(?::=|=>|[:=](?![=:]))(?:\*\*)?[ \t]{0,8})"
# An unquoted value ends where a shell word, a URL parameter or a JSON string would.
VALUE = (
    r"""(?:\\?"(?P<double>[^"\\\n]{1,512}+)\\?"|'(?P<single>[^'\n]{1,512}+)'"""
    r"""|[`"']?(?P<bare>(?:[^\s"'`\\,;&]|[,;&](?=\w)(?![\w ]{1,32}[=:]))++))"""
)
PLACEHOLDER = (
    r"\$(?:[{(]|[A-Z_\d]+$|[a-z_]+$)|%(?:[sd(]|\w+%)|[<{\[(](?:[\w .'-]*(?:[>}\])]|$)|[{\[])|\*{3}|\.{3}|…"
    r"|(?i:x{4}|your[_ -])"
)
PLAIN_WORDS = (
    r"(?i)true|false|null|none|nil|undefined|string|str|bytes|required|optional|password|secret|token"
)


class Rule(NamedTuple):
    # The rule runs only on text that holds one of these in lower case, which keeps clean text cheap.
    hints: tuple[str, ...]
    # The last group that matched is the secret; with no group, the whole match is.
    pattern: str
    check: Callable[[re.Match[str], str], bool] = lambda match, value: True


def _is_no_placeholder(match: re.Match[str], value: str) -> bool:
    return not re.match(PLACEHOLDER, value)


def _is_literal(match: re.Match[str], value: str) -> bool:
    """Not a placeholder, a variable or a path."""
    if re.match(PLACEHOLDER, value):
        return False
    is_path = re.match(r"\.{0,2}/|~/|[A-Z]:[\\/]|[\w./-]+\.(?:json|ya?ml|pem|txt|env|key)$", value)
    return (not is_path or _is_scrambled(value)) and not re.fullmatch(PLAIN_WORDS, value)


def _is_scrambled(value: str) -> bool:
    if len(value) < 20 or "." in value or re.fullmatch(r"(?:[A-Z]?[a-z]{2,}+)++", value):
        return False
    return len(re.findall("[a-z][A-Z]", value)) * 8 >= len(value)


def _is_name(value: str) -> bool:
    """Words joined as code joins them, or a call."""
    words = re.split("[._-]", value.rstrip(")}]:"))
    joined = len(words) > 1 and all(re.fullmatch(r"[A-Za-z]*\d?", word) for word in words)
    return joined or bool(re.match(r"[A-Za-z_][\w.]*[(\[]|[a-z]+://", value))


def _looks_made_up(match: re.Match[str], value: str) -> bool:
    """Not a word of prose or a name in code: it mixes letters with digits or signs."""
    if len(value) < 6 or not _is_literal(match, value) or _is_name(value):
        return False
    mixed = re.search(r"[\d!@#$%^&*+]", value.rstrip("!*")) and re.search("[A-Za-z]", value)
    return bool(mixed) or _is_scrambled(value)


def _is_assigned_secret(match: re.Match[str], value: str) -> bool:
    name, text = match["name"], match.string
    if re.search(HARMLESS, text[max(match.start() - 12, 0) : match.start()].lower()):
        return False
    if _looks_made_up(match, value):
        return name != "_KEY" or len(value) >= 16
    if name == "_KEY" or len(value) < 4 or not _is_literal(match, value):
        return False
    # A plain word is a secret only where it cannot be code or prose.
    is_password = name == "_PASS" or name.lower().startswith(("passw", "passph", "pwd"))
    if match.lastgroup != "bare":
        return is_password or (len(value) >= 12 and " " not in value and not value.isupper())
    if name.isupper() and match["sign"] == "=":
        return not re.search(r"[(\[]|^[a-z]+\.\w|^[A-Z_]+$", value)
    is_code = (_is_name(value) and not value[-1].isdigit()) or text.startswith(" (", match.end())
    if not is_password or is_code or re.fullmatch(r"(?i)pass(?:wd|phrase|ed)?|pwd?\W*|failed", value):
        return False
    ends_line = (
        not value.istitle() and text[match.end() : match.end() + 1] in ("", "\n") and match[0].endswith(value)
    )
    return match["sign"] == "=" or bool(re.search(r"\d", value)) or len(value) >= 16 or ends_line


def _is_spoken_secret(match: re.Match[str], value: str) -> bool:
    """After "the password is" or "--token", where ordinary words are as likely."""
    is_flag = match.string.endswith("--", 0, match.start()) or match[0].startswith(("TOKEN", "SECRET"))
    shortest = 7 if match[0].lower().startswith("pass") or is_flag else 16
    if len(value) < shortest or not _looks_made_up(match, value):
        return False
    return _is_scrambled(value) or not re.search(r"[/=: ]|\.\w{1,4}$|^(?:[a-z]+-?)?\d+-[a-z]+$", value)


def _has_digit(match: re.Match[str], value: str) -> bool:
    return bool(re.search(r"\d|[a-z][A-Z]", value))


RULES = (
    Rule(
        ("private key",),
        r"-----BEGIN [A-Z ]{0,24}PRIVATE KEY(?: BLOCK)?-----(?! [a-z]+\b)(?:\\[rn]|\s|[\w-]{4,12}: [\w,-]++"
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
    Rule(
        ("pypi-", "dckr_pat_", "hvs.", "age-secret", ":aa"),
        r"(?:AGE-SECRET-KEY-|\d{8,10}:AA|pypi-Ag|dckr_pat_|hvs\.)[\w-]{24,}",
    ),
    Rule(("value:",), rf"name: \w{{0,40}}?(?:{NAMES})\s++value: {VALUE}", _looks_made_up),
    Rule(("sg.",), r"SG\.[\w-]{16,32}\.[\w-]{16,}"),
    Rule(("eyj",), r"(?<![\w-])eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*+"),
    Rule(("hooks.slack", "api/webhooks"), r"(?:hooks\.slack\.com/services|api/webhooks)/([\w/-]{24,})"),
    Rule(("://",), r"://[^\s:/\"']{0,128}+:(?!\d+[?#])([^\s/\"']{1,256})@(?=[\w\[])", _is_no_placeholder),
    Rule(("://",), r"://([\w-]{20,256}+)@", _has_digit),
    Rule(("sig=", "signature=", "key="), r"(?i)[?&](?:sig|[\w-]{0,8}signature|key)=([\w%+/=-]{16,})"),
    Rule(("authorization",), r"(?i)authorization\W{1,6}(?:basic|bearer|token) ([\w.~+/=-]{8,})", _has_digit),
    Rule(("bearer ",), r"(?i)bearer ([\w.~+/=-]{12,})", _looks_made_up),
    Rule(("cookie:",), r"(?i)cookie: ?([\w-]{1,64}=[^\n\"']{8,})", _is_literal),
    Rule(("curl",), r"curl\b[^\n]{0,200}? (?:-u|--user) ?[\"']?[\w.@-]{1,64}:([^\s\"']+)", _is_literal),
    Rule(
        ("mysql", "sshpass", "redis-cli"),
        r"(?:mysql\w{0,8} (?:-\S+ (?:[^-\s]\S* )?){0,8}?-p"
        r"|sshpass -p ?|redis-cli [^\n]{0,80}?(?<= )-a )" + VALUE,
        _is_literal,
    ),
    Rule(
        (" login ",), r"(?:docker|podman|helm registry|az) login [^\n]{0,120}?(?<= )-p " + VALUE, _is_literal
    ),
    Rule(
        ("identified by", "password '"), r"(?i)(?:identified by|with password) '([^'\n]{1,512})'", _is_literal
    ),
    Rule(("</pass", "</secret", "</token", "key>"), rf"<(?:{NAMES})>([^<\n]{{1,512}})</", _is_literal),
    Rule(
        ("pass", "pwd", "secret", "token", "key", "credential", "auth"),
        rf"(?P<name>{NAMES}){SIGN}{VALUE}",
        _is_assigned_secret,
    ),
    Rule(
        ("pass", "secret", "token", "key"),
        r"(?i:pass(?:word|phrase)|secret|token|(?:api|access)[_ -]?key)"
        r"(?:(?: for [\w@.-]{1,40})?(?: is:?| was)| to)? " + VALUE,
        _is_spoken_secret,
    ),
    Rule(
        ("密码", "密钥", "パスワード"), r"(?:密码|密钥|パスワード)[是为は:： ]{1,3}([!-~]{6,})", _is_literal
    ),
)
