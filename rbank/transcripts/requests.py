"""What the user asked for: a run's first request, and where a session moves on to the next."""

import re
from typing import TYPE_CHECKING, NamedTuple

from rbank.text.bare_reply import is_bare_reply
from rbank.text.words import POLITE
from rbank.transcripts.formats import prompt_wording
from rbank.transcripts.formats.claude_code_wording import LOCAL_OUTPUT, slash_command

# The prompt hook needs only `request_text`, and must start quickly.
if TYPE_CHECKING:
    from rbank.transcripts.message import Message
    from rbank.transcripts.transcript import Transcript


# "Also" is not skipped, as it is a sign of new work.
OPENER = rf"(?:(?!also\b)(?:{POLITE}|wait|no wait)\b\W*+)*+"
NEW_WORK = (
    r"(?:now|next|also|then|another|new task|separately|(?:can|could|would) (?:you|we)|i (?:want|need)"
    r"|let's(?! (?:do|go with|use|try)\b)|start|stop"
    r"|add|write|create|build|implement|make|fix|update|refactor|rename|remove|delete|move|migrate|upgrade"
    r"|review|explain|document|deploy|run|test|check|find|show|list|set up|commit|push|open|convert)\b"
)
CORRECTION = (
    r"(?:no(?:pe)?\b(?! (?:problem|worries|need))|not (?:that|this|like|quite|what|there)|don'?t|do not"
    r"|never(?! mind)|stop(?:\W*$|[,.!]| \w+ing)|always|wrong|instead|(?:undo|revert) (?:that|this|it)"
    r"|remember|why did|that(?:'s| is| was) (?:not|wrong|incorrect)|this is (?:not|wrong)"
    r"|i (?:said|meant|told you|asked)|you (?:forgot|missed|broke|didn'?t|did not|should|shouldn'?t|must)"
    r"|(?:it|that|this)(?:'s| is)? (?:still|doesn'?t|does not|didn'?t|did not|isn'?t|fails|failed|broke)"
    r"|we (?:use|don'?t|never)|still|same (?:error|problem)|use\b.{1,80}\b(?:instead|not|rather than)"
    r"|try\b.{1,80}\binstead)(?!\w)"
    r"|不对|不是|不要|不行|别|错了|还是不|應該|应该用|違う|違います|いいえ|いや|そうじゃな|そうではな|やめて|まだ"
)
CONSENT = r"(?:yes|yeah|yep|sure|go (?:on|ahead)|continue|keep going)\b"
REACTION = r"(?:ok|okay|actually|wait|hmm+)\b"
MOVING_ON = r"(?:^|[.,!;] |\n|\band )(?:now|next|another|separately)\b"
# Words. Anything longer says enough to be found by, so it is a request of its own.
SHORT_ANSWER, LONG_ANSWER = 6, 30
# Within so many messages it shows whether a slash command started work.
LOOK_AHEAD = 12


class Request(NamedTuple):
    # As asked, and not yet redacted.
    text: str
    messages: list["Message"]
    # The place of its first message in the run.
    at: int = 0


def first_request(transcript: "Transcript") -> str:
    """The first thing asked, or "" if the file holds no request. Not yet redacted."""
    return _first(transcript)[1]


def has_typed_request(transcript: "Transcript", before: int) -> bool:
    """Whether its first request was typed before this place, and so can give way to no later one."""
    position, text = _first(transcript)
    return 0 <= position < before and transcript.messages[position].typed and not _asks_nothing(text)


def split_requests(transcript: "Transcript") -> list[Request]:
    """Every live message, under the request that it arose from. The first has `first_request` as its text."""
    messages = transcript.messages
    start, text = _first(transcript)
    if transcript.one_task or transcript.task_id or transcript.is_subagent:
        return [Request(text, list(messages))]
    requests = [Request(text, messages[: start + 1])]
    for position in range(start + 1, len(messages)):
        message = messages[position]
        if message.role == "user" and (text := _new_request(transcript, position)):
            requests.append(Request(text, [], position))
        requests[-1].messages.append(message)
    return requests


def request_text(prompt: str) -> str:
    """What a person typed in a coding host's prompt: "" if all of it is the host's. Not yet redacted."""
    return prompt_wording().typed(prompt)


def _first(transcript: "Transcript") -> tuple[int, str]:
    """A typed request, else a slash command that started work, else whatever was typed."""
    if transcript.request:
        return -1, transcript.request
    commands, replies = [], []
    for position, message in enumerate(transcript.messages):
        if message.typed and (text := transcript.wording.unwrap(message.text)):
            if not _asks_nothing(text):
                return position, text
            replies.append((position, text))
        elif command := _working_command(transcript.messages, position):
            commands.append((position, command))
    return next(iter(commands + replies), (-1, ""))


def _new_request(transcript: "Transcript", position: int) -> str:
    message = transcript.messages[position]
    if not message.typed:
        return _working_command(transcript.messages, position)
    before = transcript.messages[max(position - 4, 0) : position]
    if any(each.relayed and each.id == message.id for each in before):
        # The user's comment on the plan that it follows.
        return ""
    text = transcript.wording.unwrap(message.text)
    return "" if _asks_nothing(text) or _follows_on(text, before) else text


def _asks_nothing(text: str) -> bool:
    return is_bare_reply(text) or re.fullmatch(r"/[\w:-]+", text) is not None


def _follows_on(text: str, before: list["Message"]) -> bool:
    """Whether the text corrects the work in hand, or answers the agent."""
    start = text[:400].casefold().replace("’", "'")
    if re.match(f"{OPENER}(?:{CORRECTION})", start):
        return True
    # Chinese and Japanese have about a word in every two characters.
    words = len(start.split()) + len(re.findall("[\u3040-\u9fff]", start)) // 2
    if re.match(CONSENT, start) and not re.search(MOVING_ON, start):
        return words <= LONG_ANSWER
    if re.match(OPENER + NEW_WORK, start):
        return False
    last = next((m for m in reversed(before) if not m.hidden or m.interruption), None)
    if last and (last.refused or last.interruption):
        return True
    if re.match(REACTION, start) and not re.search(MOVING_ON, start):
        return words <= LONG_ANSWER
    was_asked = last is not None and last.role == "assistant" and last.text.rstrip().endswith(("?", "？"))
    return was_asked and words <= SHORT_ANSWER and not start.endswith(("?", "？"))


def _working_command(messages: list["Message"], position: int) -> str:
    """A slash command as typed, if the agent went to work on it: /model and /clear are no requests."""
    message = messages[position]
    command = slash_command(message.text) if message.role == "user" and message.hidden else ""
    if not command:
        return ""
    for following in messages[position + 1 : position + LOOK_AHEAD]:
        if following.text.startswith(LOCAL_OUTPUT):
            return ""
        if not following.hidden:
            return command if following.role in ("assistant", "tool_call") else ""
    return ""
