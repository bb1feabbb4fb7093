"""Keeps a customer's data out of the errors that a pool stores, and that lessons quote to the next one."""

import re
from dataclasses import replace

from rbank.transcripts.failure import BLANK, NUMBER, STATUS
from rbank.transcripts.step import Step
from rbank.transcripts.tools import ToolKind
from rbank.transcripts.transcript import Transcript

EMAIL = r"(?<![\w.+-])[\w.+-]++@[\w-]+(?:\.[\w-]+)+"
# Words joined by a hyphen or an apostrophe are one name.
WORD = r"(?<!\w)[^\W\d_]++(?:['’-](?!s\b)[^\W\d_]++){0,3}+(?!\w)"
HANDLE = r"\b[a-z]++[_.][a-z]++_?\d++\b"
# A short or round number is a count or a limit, which the next call must keep to as well.
LIMIT = r"\d{1,3}|\d{1,2}0+"
# A value in lower case, such as `economy`, is one of the tool's own settings.
SETTING = r"[a-z_ -]*|[A-Z_]*"


def without_customer_data(transcript: Transcript) -> Transcript:
    """A copy for finding failures in. Commands and files are the agent's own work, and stay as they are."""
    failed = [step for step in transcript.steps if step.result and step.result.failed and _serves(step)]
    if not failed:
        return transcript
    said = " ".join(message.text for message in transcript.messages if message.typed)
    # An id that the customer knows by heart, such as `ann_lee_42`, may spell their name.
    handles = set(re.findall(HANDLE, said))
    names = set(_names_in(said))
    messages = list(transcript.messages)
    for step in failed:
        result = messages[step.result_at]
        text = _without_values(result.text, step.call.input)
        text = re.sub(HANDLE, lambda handle: BLANK if handle[0] in handles else handle[0], text)
        messages[step.result_at] = replace(result, text=_blanked(text, names))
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
