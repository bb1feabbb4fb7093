"""Which messages a briefing covers, and which are kept as they are."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from rbank.distill.conversation import is_shown
from rbank.errors import RbankError
from rbank.transcripts.message import Message
from rbank.transcripts.transcript import Transcript


class Span(NamedTuple):
    """The two parts of the live branch, hidden messages included."""

    covered: Transcript
    tail: list[Message]

    @property
    def cutoff(self) -> str | None:
        """The id of the last message that the briefing tells of."""
        for message in reversed(self.covered.messages):
            if is_shown(message):
                return message.id
        return None


def choose_span(transcript: Transcript, through: str | None = None, keep_last: int | None = None) -> Span:
    """Cut the live branch in two. A call stays with its results, and a saved message stays whole."""
    if through is not None and keep_last is not None:
        raise RbankError("give a message to stop after or a number of messages to keep, not both")
    if through is not None:
        wanted = _after(transcript, through)
        cut = min(place for place in _clean_cuts(transcript) if place >= wanted)
    elif keep_last:
        wanted = _before_last(transcript.messages, keep_last)
        cut = max(place for place in _clean_cuts(transcript) if place <= wanted)
    else:
        return Span(transcript, [])
    return cut_at(transcript, cut)


def cut_at(transcript: Transcript, place: int) -> Span:
    return Span(replace(transcript, messages=transcript.messages[:place]), transcript.messages[place:])


def _after(transcript: Transcript, wanted: str) -> int:
    places = [place for place, message in enumerate(transcript.messages) if message.id == wanted]
    if places:
        return places[-1] + 1
    rewound = any(message.id == wanted for message in transcript.abandoned)
    ids = list(dict.fromkeys(message.id for message in transcript.messages))[-3:]
    raise RbankError(
        f"message {wanted[:80]!r} is not on the live branch{' (it was rewound)' if rewound else ''}; "
        f"the branch ends with the ids {', '.join(ids)}"
    )


def _before_last(messages: Sequence[Message], count: int) -> int:
    last = None
    for place in reversed(range(len(messages))):
        if is_shown(messages[place]) and messages[place].id != last:
            last = messages[place].id
            count -= 1
            if not count:
                return place
    return 0


def _clean_cuts(transcript: Transcript) -> Iterator[int]:
    """Each place, in order, before which a cut would part nothing."""
    messages = transcript.messages
    result_of = {step.at: step.result_at for step in transcript.steps}
    last_awaited = -1
    for place, message in enumerate(messages):
        is_within_message = place > 0 and message.id == messages[place - 1].id
        if place > last_awaited and not is_within_message:
            yield place
        last_awaited = max(last_awaited, result_of.get(place, -1))
    yield len(messages)
