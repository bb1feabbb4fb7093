"""Keeps a customer's data out of the errors that a pool stores, and that lessons quote to the next one."""

import re
from dataclasses import replace

from rbank.transcripts.customer import EMAIL, HANDLE, LIMIT, NOBODY
from rbank.transcripts.failure import BLANK, NUMBER, STATUS
from rbank.transcripts.step import Step
from rbank.transcripts.tools import ToolKind
from rbank.transcripts.transcript import Transcript

# Words joined by a hyphen or an apostrophe are one name.
WORD = r"(?<!\w)[^\W\d_]++(?:['’-](?!s\b)[^\W\d_]++){0,3}+(?!\w)"
# A value in lower case, such as `economy`, is one of the tool's own settings.
SETTING = r"[a-z_ -]*|[A-Z_]*"


def without_customer_data(transcript: Transcript) -> Transcript:
    """A copy for finding failures in. Its calls stay as they are, since a remedy shows in how they differ."""
    failed = [step for step in transcript.steps if step.result and step.failed]
    if not failed or not (transcript.customer != NOBODY or any(map(_serves, failed))):
        return transcript
    said = " ".join(message.text for message in transcript.messages if message.typed)
    names = set(_names_in(said))
    # In a run that edits files they may be names in the code, but not in a service's error.
    handles = set(re.findall(HANDLE, said))
    messages = list(transcript.messages)
    for step in failed:
        result = messages[step.result_at]
        text = transcript.customer.hide(result.text, number="#")
        if _serves(step):
            text = re.sub(HANDLE, lambda handle: BLANK if handle[0] in handles else handle[0], text)
            text = _blanked(_without_values(text, step.call.input), names)
        messages[step.result_at] = replace(result, text=text)
    return replace(transcript, messages=messages)


def _serves(step: Step) -> bool:
    """Whether it calls one of a service's own tools."""
    is_code = "Traceback (most recent call last)" in (step.result.text if step.result else "")
    return not (step.command or step.paths or is_code or step.kind is ToolKind.REPLY)


def _without_values(text: str, value: object) -> str:
    """Without the names and free text that the error repeats from the call's arguments."""
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            text = _without_values(text, each)
    elif isinstance(value, str) and len(value) > 2 and value in text and _is_personal(value):
        text = re.sub(rf"(?<!\w){re.escape(value)}(?!\w)", BLANK, text)
    return text


def _is_personal(value: str) -> bool:
    """An id or a date is left for `_number`, which keeps its kind."""
    is_id = " " not in value and re.search(r"\d", value)
    return not is_id and not re.fullmatch(SETTING, value)


def _blanked(text: str, names: set[str]) -> str:
    text = re.sub(EMAIL, BLANK, text)
    names = names | set(_full_names_in(text))
    text = re.sub(WORD, lambda word: BLANK if word[0] in names else word[0], text)
    text = re.sub(rf"{BLANK}(?: {BLANK})+", BLANK, text)
    statuses = re.findall(STATUS, text)
    return re.sub(NUMBER, lambda number: _number(number[0], statuses), text)


def _number(number: str, statuses: list[str]) -> str:
    """The mark is a signature's own, so the error is still known whatever its numbers."""
    return number if number in statuses or re.fullmatch(LIMIT, number) else "#"


def _names_in(text: str) -> list[str]:
    """Words with a capital that open no sentence, or stand before another."""
    words = re.finditer(rf"(?<=[\w,:] ){WORD}|{WORD}(?= [A-Z][a-z])", text)
    return [word[0] for word in words if _is_name(word[0])]


def _full_names_in(text: str) -> list[str]:
    """A tool may have looked the name up, so that nobody typed it."""
    pairs = re.findall(rf"\b[a-z]++ ['\"]?(?=({WORD}) ({WORD}))", text)
    return [word for pair in pairs if all(map(_is_name, pair)) for word in pair]


def _is_name(word: str) -> bool:
    return len(word) > 1 and word[0].isupper() and word[-1].islower() and not word.startswith(("I'", "I’"))
