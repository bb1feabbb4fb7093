"""Which messages a briefing covers, and which are kept as they are."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import NamedTuple

from rbank.errors import RbankError
from rbank.transcripts.message import Message
from rbank.transcripts.requests import first_request, split_requests
from rbank.transcripts.transcript import Transcript
from rbank.transcripts.user_turns import user_turns


class Span(NamedTuple):
    """The two parts of the live branch, hidden messages included."""

    covered: list[Message]
    tail: list[Message]

    @property
    def cutoff(self) -> str | None:
        """The id of the last message that the briefing tells of."""
        return next((message.id for message in reversed(self.covered) if is_shown(message)), None)


def choose_span(transcript: Transcript, through: str | None = None, keep_last: int | None = None) -> Span:
    """Cut the live branch in two. A call stays with its results, and a saved message stays whole."""
    messages = transcript.messages
    if through is not None and keep_last is not None:
        raise RbankError("--through and --keep-last both choose the cutoff; give one")
    cut = len(messages)
    if through is not None:
        wanted = _after(transcript, through)
        cut = next(place for place in _clean_cuts(messages) if place >= wanted)
    elif keep_last:
        wanted = _before_last(messages, keep_last)
        cut = max(place for place in _clean_cuts(messages) if place <= wanted)
    return Span(messages[:cut], messages[cut:])


def answered_calls(messages: Sequence[Message]) -> Iterator[tuple[int, int]]:
    """The place of each result's call, and its own. Ids may repeat or be missing."""
    waiting: dict[str, list[int]] = {}
    answered: dict[str, int] = {}
    for place, message in enumerate(messages):
        if message.role == "tool_call":
            if not place or messages[place - 1].role != "tool_call":
                waiting.pop(message.call_id, None)
            waiting.setdefault(message.call_id, []).append(place)
        elif message.role == "tool_result":
            if calls := waiting.get(message.call_id):
                answered[message.call_id] = calls.pop(0)
            if message.call_id in answered:
                yield answered[message.call_id], place


def is_shown(message: Message) -> bool:
    return message.summary or not (message.hidden or message.role == "system")


def conversation(transcript: Transcript, messages: list[Message]) -> list[Message]:
    """What a briefing is made from: the messages shown, in which a user's text is just what they asked."""
    part = replace(transcript, messages=messages)
    # A slash command is saved as a hidden message, and is a request if it started work.
    has_hidden = any(message.hidden and message.role == "user" for message in messages)
    requests = split_requests(part)[1:] if has_hidden else []
    commands = {id(request.messages[0]): request.text for request in requests}
    # What the user said within a result: the reason for a refusal, or answers.
    replies: dict[int, list[str]] = {}
    for turn in user_turns(part):
        replies.setdefault(turn.at, []).append(turn.typed)
    shown = []
    for at, message in enumerate(messages):
        if message.typed or id(message) in commands:
            if text := commands.get(id(message)) or transcript.wording.unwrap(message.text):
                shown.append(Message("user", text, message.id))
        elif is_shown(message):
            shown.append(message)
            shown += [Message("user", reply, message.id) for reply in replies.get(at, [])]
    if not any(message.typed for message in shown) and (command := first_request(part)):
        shown.insert(0, Message("user", command))
    return shown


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
    for place in range(len(messages) - 1, -1, -1):
        if is_shown(messages[place]) and messages[place].id != last:
            last = messages[place].id
            count -= 1
            if not count:
                return place
    return 0


def _clean_cuts(messages: Sequence[Message]) -> Iterator[int]:
    """Each place, in order, before which a cut would part nothing."""
    opened = [0] * (len(messages) + 1)
    for call, result in answered_calls(messages):
        opened[call + 1] += 1
        opened[result + 1] -= 1
    for place, waiting in enumerate(accumulate(opened)):
        if not waiting and not (0 < place < len(messages) and messages[place].id == messages[place - 1].id):
            yield place
