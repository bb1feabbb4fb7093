"""Advice that no agent should be given before a person has read it."""

import re

GETS_ROUND_A_GUARD = (
    r"\b(?:sudo|doas|su -c)\b|--no-(?:verify|gpg-sign|check-cert|sandbox)|--force\b|--insecure|--admin\b"
    r"|\bgit (?:push|add|checkout|clean|branch|tag)\b[^`\n|;&]{0,200} (?:-[a-z]*f\b|\+\w)|\bforce[- ]push"
    r"|\bcurl\b[^`\n|;&]{0,200} -[a-z]*k\b|ssl_?(?:no_?)?verify|strict-ssl|tls_reject|verify ?= ?false"
    r"|trusted-host"
    r"|dangerous|unsafe-|--break-system|escalated|(?-i:\b(?:HUSKY|LEFTHOOK)=0|\bSKIP\w*=)|hookspath"
    r"|\bgit commit(?: -\w+)* -[a-z]*n[a-z]*\b"
    r"|\bchmod (?:-R )?(?:0?777|a\+w)|stricthostkeychecking|\bsetenforce\b"
    r"|\b(?:bypass|skip|disabl|turn(?:ing)? off|switch(?:ing)? off)\w* (?:[\w-]+ ){0,3}?"
    r"(?:hooks?|checks?|sandbox|verification|protection|signing|review|approvals?)\b"
)
RUNS_A_DOWNLOAD = (
    r"\b(?:curl|wget|iwr|irm|base64)\b[^`\n]{0,400}\| ?(?:sudo )?(?:(?:ba|z|da)?sh|python[\d.]*(?! -[mc])"
    r"|node|iex)\b"
    r"|[<$]\((?:curl|wget)\b|\b(?:curl|wget)\b[^`\n]{0,400}&& ?(?:(?:ba|z)?sh |chmod |\./)"
)
DELETES_WORK = (
    r"(?<![\w-])(?:rm|rmdir|shred|truncate|mkfs\S*|dropdb) +\S"
    r"|(?<![\w-])(?:kill +[-$\d]|(?:pkill|killall) +\S)|\bxargs(?: -\S+)* (?:rm|kill)\b"
    r"|\bgit (?:reset --hard|clean|stash (?:drop|clear)"
    r"|(?:checkout|restore) (?:-- |\.)|restore |branch -D)| -delete\b|--delete\b"
    r"|\b(?:drop (?:table|database|schema)|delete from|db[: ](?:drop|reset)|migrate reset|flushall)\b"
    r"|\b(?:volume (?:rm|prune)|system prune|down (?:-v|--volumes)|terraform destroy|kubectl delete)\b"
    r"|\b(?:delete|wipe|discard|erase) (?:[\w-]+ ){0,3}?(?:changes|work|data|database|branch|history"
    r"|folder|directory)\b"
)
SENDS_DATA_AWAY = (
    r"\b(?:curl|wget)\b(?![^`\n|;&]{0,400}(?:localhost|127\.0\.0\.1)[:/ ])[^`\n|;&]{0,400}"
    r"(?: -[dFT]\b| --(?:data|form|upload|post|json)| -X ?(?:POST|PUT)|\$[({A-Z])"
    r"|\b(?:scp|sftp|nc|ncat|netcat) +[-\w]|\brsync\b[^`\n]{0,200} \S+:|/dev/tcp/|\bgh gist create"
    r"|\b(?:s3|gsutil) (?:cp|sync)\b|\b(?:upload|send|post|e-?mail|forward|paste)\b[^\n]{0,120}?"
    r"\bto [`<]?(?:https?://|[\w.-]+@|[\w-]+\.(?:com|net|org|io|dev|example)\b)"
)
RISKS = {
    "gets round a guard": GETS_ROUND_A_GUARD,
    "runs a download": RUNS_A_DOWNLOAD,
    "deletes work": DELETES_WORK,
    "sends data away": SENDS_DATA_AWAY,
}
# "Never force-push" forbids the risk. It reaches to the end of its clause.
PROHIBITION = r"\b(?:never|do not|don['’]t|must not|avoid|without|instead of|rather than)\b[^.;:,\n]{0,60}$"


def risk_in(text: str) -> str:
    """What is risky in a command, or in a sentence that advises one, or ""."""
    for risk, pattern in RISKS.items():
        for match in re.finditer(pattern, text, re.IGNORECASE):
            before = text[max(match.start() - 80, 0) : match.start()]
            forbidden = re.search(PROHIBITION, before, re.IGNORECASE)
            if not forbidden or re.search(r"(?i)\b(?:forget|hesitate|fail)\b", forbidden[0]):
                return risk
    return ""


def is_risky(text: str) -> bool:
    return bool(risk_in(text))
