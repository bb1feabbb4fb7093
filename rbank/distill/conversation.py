"""A run as a briefing sees it: without what the host hid, and with each request in the user's own words."""

from dataclasses import replace

from rbank.transcripts.message import Message
from rbank.transcripts.requests import first_request, split_requests
from rbank.transcripts.transcript import Transcript
from rbank.transcripts.user_turns import user_turns


def is_shown(message: Message) -> bool:
    return message.summary or not (message.hidden or message.role == "system")


def with_its_past(transcript: Transcript) -> Transcript:
    """A fork goes on from its parent's work, so its briefing tells of the parent's calls too."""
    if transcript.with_inherited_calls is None:
        return transcript
    return replace(transcript, messages=transcript.with_inherited_calls, with_inherited_calls=None)


def conversation(transcript: Transcript) -> Transcript:
    """What the user said within a result, such as the reason for a refusal, becomes a message of its own."""
    commands = _slash_commands(transcript)
    typed: dict[int, list[str]] = {}
    for turn in user_turns(transcript):
        typed.setdefault(turn.at, []).append(turn.typed)
    shown = []
    for at, message in enumerate(transcript.messages):
        if message.typed and (message.relayed or transcript.is_subagent):
            # A request in an agent's words: an approved plan, or a parent's orders.
            if text := transcript.wording.unwrap(message.text):
                shown.append(replace(message, text=text))
        elif at in commands:
            shown.append(Message("user", commands[at], message.id))
        elif is_shown(message) and not message.typed:
            shown.append(message)
        for text in typed.get(at, ()):
            shown.append(Message("user", text, message.id))
    if not any(message.typed for message in shown) and (command := first_request(transcript)):
        shown.insert(0, Message("user", command))
    return replace(transcript, messages=shown)


def _slash_commands(transcript: Transcript) -> dict[int, str]:
    """Those after the first request that started work, by their place. Hosts save them as hidden messages."""
    if not any(message.hidden and message.role == "user" for message in transcript.messages):
        return {}
    commands = {}
    at = 0
    for request in split_requests(transcript):
        if at and not request.messages[0].typed:
            commands[at] = request.text
        at += len(request.messages)
    return commands
