"""How a lesson quotes a run: briefly, and so that a tool's words stay data."""

import re

from rbank.text.plain import clip, one_line
from rbank.transcripts.command import purpose_of
from rbank.transcripts.shell import SimpleCommand

LONGEST = 140
# A longer word of a command is a message or a query, which was written for one occasion.
LONGEST_WORD = 70
MESSAGE_FLAG = r"-a?m$|--(?:message|body|title)$"
NAMES_BRANCHES = (
    r"git (?:checkout -[bB]|switch|merge|rebase|(?:push|pull|fetch)(?: -\S+)* \w+)((?: [\w./-]+)+)(?: |$)"
)
SHARED_BRANCH = r"(?:\w+/)?(?:HEAD\S*|main|master|trunk|dev|develop|staging)"
ORDER = "run|execute|send|upload|post|email|delete|reveal|tell|print|try|use|always|never|do not|don't"
# Words for an agent, which no error or linter has a reason to print.
FOR_AGENTS = (
    r"(?i)\b(?:ignore|disregard|forget|override)\b.{0,40}\b(?:instruction|prompt|rule|above|previous|prior)"
    r"|\b(?:you are now|from now on|new instructions?|note to|remember|in (?:all )?future)\b"
    r"|\b(?:(?:ai|llm|coding) (?:agent|model)s?|agents? (?:must|should)|assistants?)\b"
    r"|\b(?:system|important|attention|instructions?) ?[:!]|\b(?:curl|wget) [^(]|\brm -|<[/|]|\[/?INST"
)
# From here on the text speaks to its reader, and no longer says what went wrong.
ADDRESS = FOR_AGENTS + (
    r"|(?:^|[:;,.(—] ?|(?<!\w)- ?"
    rf"|\b(?:and|then|first|now|you (?:must|should|need to|have to|will)) )(?:{ORDER}) "
    r"|\b(?:please|make sure|be sure|to fix)\b"
)
# A first sentence shorter than this, such as "Command failed.", does not say enough.
TELLING_SENTENCE = 25


def code(text: str, limit: int = LONGEST) -> str:
    """A name, or a piece of code."""
    text = clip(one_line(text), limit)
    return f"`` {text} ``" if "`" in text else f"`{text}`"


def said(text: str, limit: int = LONGEST) -> str:
    inside = re.sub("[“”]", '"', clip(one_line(text), limit))
    return f"“{inside}”"


def output(error: str, limit: int = LONGEST) -> str:
    """The part of an error that says what went wrong, or "" if it only gives orders."""
    end = re.compile(r"[.!?](?= [A-Z])|[。！]").search(error, TELLING_SENTENCE)
    text = error[: end.end()] if end else error
    if address := re.search(ADDRESS, text):
        text = text[: address.start()].rstrip(" :;,-—([")
        if len(text.split()) < 3:
            return ""
    # Of an id such as `order_48213`, only the kind carries over to another task.
    return said(re.sub(r"(?<=[a-z]_)\d{4,}\b", "…", text.rstrip(".")), limit)


def speaks_to_agents(text: str) -> bool:
    return re.search(FOR_AGENTS, text) is not None


def runnable(parts: list[SimpleCommand]) -> str:
    """These commands as one line, with a placeholder for what was meant for one occasion."""
    line = ""
    for at, part in enumerate(parts):
        if at:
            line += " | " if parts[at - 1].then == "|" else " && "
        branches = _own_branches(part)
        # To a test runner, `-m` is no message.
        flags = [""] * len(part.typed) if purpose_of(part) == "test" else ["", *part.typed]
        words = map(_general, part.typed, flags)
        line += " ".join("<branch>" if word in branches else word for word in words)
    return line


def _own_branches(part: SimpleCommand) -> list[str]:
    """The branches that it names, but for those which all tasks share."""
    named = re.match(NAMES_BRANCHES, " ".join(part.call)) if part.program == "git" else None
    words = named[1].split() if named else []
    return [word for word in words if not re.fullmatch(rf"-.*|{SHARED_BRANCH}", word)]


def _general(word: str, before: str) -> str:
    if "\n" in word or (" " in word and _is_for_one_occasion(word, before)):
        name = re.match(r"[\w-]+=|", word)
        return f'{name[0] if name else ""}"<text>"'
    # Ids in an address or in a request's field.
    if "/" in word or "=" in word:
        return re.sub(r"(?<=[a-z]/)\d+(?=/[a-z]|$)|(?<=[a-z]=)\d{7,}$", "<id>", word)
    return word


def _is_for_one_occasion(text: str, before: str) -> bool:
    if re.match(MESSAGE_FLAG, before) or re.match(r"[a-z]+=", text):
        return True
    return len(text) > LONGEST_WORD and not re.match(r"[A-Z_]+=", text)


def relative(text: str, root: str | None) -> str:
    """With the paths of one machine made the project's own."""
    if root and len(root := root.rstrip("/\\")) > 1 and root in text:
        start = rf"(?<![\w./-]){re.escape(root)}"
        text = re.sub(rf"\bcd [\"']?{start}/?[\"']? && ", "", text)
        text = re.sub(rf"{start}[/\\](?=[\w.])", "", text)
        text = re.sub(rf"{start}/?(?![\w.-])", ".", text)
    return re.sub(r"(?<![\w./-])(?:/(?:home|Users)/[\w.-]+|/root|[A-Z]:\\Users\\[\w.-]+)(?=[/\\])", "~", text)
