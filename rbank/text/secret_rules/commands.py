"""Secrets in shell commands: short flags, bare arguments and what is piped in.

A long flag, such as `--password`, names its value, so `settings` finds it. A short one means something else
to each program, so it is read only within its own command.
"""

import re
from collections.abc import Iterator

from rbank.text.secret_rules.values import BARE, Look, Span, Value, read_value

# What comes before a password, by the program that takes it.
PASSWORD_FLAGS = {
    # With a space after -p, it asks for the password, and the next word is a database.
    "mysql": r"-p",
    "mariadb": r"-p",
    "mongo": r"-p ?",
    "sshpass": r"(?<=sshpass )-p ?",
    "redis-cli": r"-a ",
    "valkey-cli": r"-a ",
    "sqlcmd": r"-P ?",
    "mosquitto_": r"-P ",
    "ldap": r"-w ?",
    "zip": r"-P ",
    "7z": r"-p",
    "unrar": r"-p",
    "openssl": r"-k |(?:-pass\w{0,4}|-password) pass:",
    "ssh-keygen": r"-[NP] ",
    "-generic-password": r"-w ",
    "-keychain": r"-p ",
    "codecov": r"-t ",
    "doctl auth": r"-t ",
    "signtool": r"/p ",
    "nuget": r"-k ",
    "docker login": r"-p ",
    "oc login": r"-p ",
    "podman login": r"-p ",
    "registry login": r"-p ",
}
# What comes before a user's name and a password, and the sign between the two.
USER_FLAGS = {
    "curl": (r"-[a-zA-Z]{0,4}u ?|-U |--(?:proxy-)?user[ =]", ":"),
    "smbclient": (r"-U ?", "%"),
    "lftp": (r"-u ", ","),
    "sqlplus": (r"", "/"),
    "expdp": (r"", "/"),
    "impdp": (r"", "/"),
}
# Commands that take a secret as a bare argument, among names and paths.
TAKES_ARGUMENT = (
    "htpasswd",
    "_passwd",
    "_passphrase",
    "add_user",
    "change_password",
    "mc alias set",
    "net use",
    "vault login",
    "operator unseal",
    "secret set",
    "secret-value",
    "securestring",
)
HINTS = (" -", " /p ", "echo ", "printf ", "<<<", "sqlplus", "expdp", "impdp", *TAKES_ARGUMENT)
# Each of PASSWORD_FLAGS starts so.
SHORT_FLAG = r"[-/](?<=\s.)\w"
# The rest of one command: up to a pipe, a separator, or a line's end that no backslash continues.
REST = r"""(?:\\\r?\n|"[^"\n]{0,300}"|'[^'\n]{0,300}'|[^\n|;&`]|(?<=\w)[;&](?=\w)){0,600}+"""
# In any command that logs in or names a user, -p is likely a password. A port does not look like one.
NAMES_A_USER = r"(?:login|-[uU]|--user(?:name)?)(?<![\w-]-[uU])[ =]"
PIPED = (
    r"""(?:echo|printf)(?: -[ne]{1,2}| ["']%s(?:\\n)?["'])? """
    rf"""(?=(?:"[^"\n]{{1,256}}"|'[^'\n]{{1,256}}'|{BARE}) ?\|(?!\|)({REST}))"""
)
PROSE_GOES_ON = r"(?<=flag)|(?<=option)| (?:the|an?|to|for|is|it|its|you|your|of|that|about|password)\b"
READS_A_SECRET = r"(?i:pass(?:w|ph)|token|secret|login|api.?key)|sudo (?:-\w+ ){0,4}-\w?S|kinit|cryptsetup"


def find(text: str, lowered: str, hints: set[str]) -> Iterator[Span]:
    if " -" in hints or " /p " in hints:
        yield from _flags(text, lowered)
    for program, (flag, sign) in USER_FLAGS.items():
        if program in lowered:
            for value in _values(text, lowered, program, flag):
                yield from _password_of_user(value, sign, Look.WORDS)
    for program in TAKES_ARGUMENT:
        if program in hints:
            yield from (each.span for each in _values(text, lowered, program, "") if _is_password(each))
    if "<<<" in hints or ("|" in text and ("echo " in hints or "printf " in hints)):
        yield from _piped(text)


def _flags(text: str, lowered: str) -> Iterator[Span]:
    if re.search(SHORT_FLAG, text):
        yield from _short_flags(text, lowered)
    # -u user:password, which many programs have copied from curl
    for match in re.finditer(r"-(?<= -)(?:[ua]|-user|-auth)[ =]", text):
        yield from _password_of_user(read_value(text, match.end()), ":", Look.MADE_UP)


def _short_flags(text: str, lowered: str) -> Iterator[Span]:
    for program, flag in PASSWORD_FLAGS.items():
        if program in lowered:
            for value in _values(text, lowered, program, flag):
                if _is_password(value) or (value.look and _is_plain_password(text, value)):
                    yield value.span
    if " -p" in lowered:
        for value in _values(text, lowered, NAMES_A_USER.lower(), r"-[pP] ?"):
            if _is_password(value):
                yield value.span


def _values(text: str, lowered: str, program: str, flag: str) -> Iterator[Value]:
    """The value of this flag, each time that it is given to this program."""
    for command in re.finditer(program + REST, lowered):
        # `find /var/lib/mysql -print` only mentions one.
        if lowered.endswith("/", 0, command.start()) and not lowered.endswith("bin/", 0, command.start()):
            continue
        for match in re.compile(rf"(?<=\s)(?:{flag})(?=\S)").finditer(text, command.start(), command.end()):
            yield read_value(text, match.end())


def _password_of_user(value: Value, sign: str, least: Look) -> Iterator[Span]:
    password = value.after(sign)
    if sign == "/":
        password = password._replace(text=password.text.partition("@")[0])
    if password.look >= least:
        yield password.span
    elif value.text and not password.text and value.look is Look.RANDOM:
        # Some services take a key as the user's name, with no password.
        yield value.start, value.start + len(value.text.rstrip(sign))


def _is_password(value: Value) -> bool:
    """As opposed to the names of hosts, users and settings that a command also takes."""
    if value.look is Look.RANDOM:
        return not value.text.startswith("-")
    is_name = re.fullmatch(r"[a-z]+\d?|user\d+|[A-Z_\d]+|[a-z\d]+(?:[_./:=-][a-z\d]+)+|-.*", value.text)
    return value.look is Look.MADE_UP and not is_name


def _is_plain_password(text: str, value: Value) -> bool:
    """As opposed to a port, or the next word of a sentence about the flag."""
    if re.fullmatch(r"\d{1,5}|[\d.]+(?::\d+)+(?:/\w+)?|pass:.*", value.text):
        return False
    is_word = value.text.isalpha() and text[value.start - 1] == " "
    return not is_word or not re.compile(PROSE_GOES_ON).match(text, value.end)


def _piped(text: str) -> Iterator[Span]:
    for match in re.finditer(PIPED, text):
        value, receiver = read_value(text, match.end()), match[1]
        if "chpasswd" in receiver:
            yield from _password_of_user(value, ":", Look.WORDS)
        elif re.search(READS_A_SECRET, receiver) and not re.match(r" ?(?:grep|tee|sed|awk) ", receiver):
            if value.look >= Look.MADE_UP or (value.look and re.search("-stdin|sudo", receiver)):
                yield value.span
        elif receiver.split()[:1] == ["base64"] and ":" in value.text:
            yield from _password_of_user(value, ":", Look.MADE_UP)
    for match in re.finditer("<<< ?", text):
        receiver = text[max(match.start() - 200, 0) : match.start()].rpartition("\n")[2]
        value = read_value(text, match.end())
        if value.look >= Look.MADE_UP and re.search(READS_A_SECRET, receiver):
            yield value.span
