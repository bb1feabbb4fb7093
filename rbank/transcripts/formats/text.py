"""Plain text, in which each turn opens with `User:` or `Assistant:`, or with SpecStory's heading."""

import re

from rbank.text.memory_tag import strip_blocks
from rbank.transcripts.formats import any_wording
from rbank.transcripts.message import Message, Role
from rbank.transcripts.transcript import Transcript
from rbank.transcripts.turns import opening, result, run_id, said

SPEAKERS: dict[str, Role] = {
    **dict.fromkeys(("user", "human", "用户", "ユーザー"), "user"),
    **dict.fromkeys(("assistant", "ai", "agent", "助手", "アシスタント"), "assistant"),
    "system": "system",
    **dict.fromkeys(("tool", "tool result", "observation"), "tool_result"),
}
# The name may follow a time in brackets, and may be bold or a heading.
MARKER = re.compile(
    rf"(?i)(?:\[[\d:/ TZ.+-]{{4,32}}\] )?(?:#{{1,4}} |\*\*)?({'|'.join(SPEAKERS)})(?:\*\*)? ?[:：](?:\*\*)? ?"
)
# Signs that the text is a model's reply, which only mentions the speakers.
REPLY = re.compile(r"(?im)<think|^\W{0,8}(?:memory item\b|(?:description|content|thoughts)\b)|^#+ title\b")
LESSON_HEADING = re.compile(r"(?im)^[#* ]{1,8}(?:memory item \d|title\b.*\n+[#* ]{1,8}description\b)")
# A turn's heading in SpecStory's Markdown, such as `_**Agent (model m)**_`. A subagent's says "sidechain".
EXPORTED = re.compile(r"(?m)^_\*\*(User|Assistant|Agent)\b([^\n*]{0,200})\*\*_[ \t]*\r?$")
# Within a turn there: reasoning, and tools with their output.
NOT_SPEECH = ("think", "tool-use", "details")
# A title and a date may stand above the first turn.
PREAMBLE_LINES = 4


def parse(text: str) -> list[Transcript] | None:
    if exported := _exported_messages(text):
        return [_transcript(exported)]
    preamble, turns = _turns(text)
    above, whole = strip_blocks(preamble).strip(), strip_blocks(text)
    if not {"user", "assistant"} <= {role for role, _ in turns}:
        return None
    if sum(bool(line.strip()) for line in above.split("\n")) > PREAMBLE_LINES or REPLY.search(above):
        return None
    if whole.count("</think") > whole.count("<think") or LESSON_HEADING.search(whole):
        return None
    messages: list[Message] = said("system", preamble.strip(), "0", hidden=True)
    for position, (role, lines) in enumerate(turns, 1):
        body, id = "\n".join(lines).strip(), str(position)
        messages += (
            [result(body, id)] if role == "tool_result" else said(role, body, id, wording=any_wording())
        )
    return [_transcript(messages)]


def _transcript(messages: list[Message]) -> Transcript:
    id = run_id("text", messages=opening(messages))
    return Transcript("text", id, messages, wording=any_wording(), known_by_opening=True)


def _exported_messages(text: str) -> list[Message]:
    """The turns of a chat that SpecStory saved, or none if this is no such chat."""
    _, *parts = EXPORTED.split(text)
    messages: list[Message] = []
    for position, (speaker, details, body) in enumerate(
        zip(parts[::3], parts[1::3], parts[2::3], strict=True), 1
    ):
        role = SPEAKERS[speaker.lower()]
        if role == "assistant":
            body = _speech(body)
        body = body.strip().removesuffix("---").strip()
        messages += said(role, body, str(position), "sidechain" in details, wording=any_wording())
    return messages if any(message.role == "user" for message in messages) else []


def _speech(turn: str) -> str:
    for tag in NOT_SPEECH:
        turn = re.sub(rf"(?s)<{tag}[ >].*?(?:</{tag}>|\Z)", "", turn)
    return turn


def _turns(text: str) -> tuple[str, list[tuple[Role, list[str]]]]:
    """What precedes the first turn, and each turn's lines. A marker in a fenced block is only text."""
    preamble: list[str] = []
    turns: list[tuple[Role, list[str]]] = []
    lines = text.split("\n")
    fences_left, fenced = sum(line.startswith("```") for line in lines), False
    for line in lines:
        if line.startswith("```"):
            fences_left -= 1
            # A fence that is never closed must not swallow the rest.
            fenced = not fenced and fences_left > 0
        if not fenced and (marker := MARKER.match(line)) and (role := SPEAKERS.get(marker[1].lower())):
            turns.append((role, [line[marker.end() :]]))
        else:
            (turns[-1][1] if turns else preamble).append(line)
    return "\n".join(preamble), turns
