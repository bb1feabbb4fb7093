"""A model's summary of a conversation, folded piece by piece and cached by what it covers."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rbank.distill.render import TITLE
from rbank.llm import answers
from rbank.llm.model import Answer, Model, ModelError
from rbank.llm.templates import render
from rbank.progress import Progress
from rbank.replies.parse import reply_text
from rbank.text.memory_tag import TAG
from rbank.text.plain import clip, defuse, digest
from rbank.text.prose import opening
from rbank.transcripts.calls import arguments_of, cleaned
from rbank.transcripts.message import Message
from rbank.transcripts.step import Status
from rbank.transcripts.transcript import Transcript

CALL_CHARS, RESULT_CHARS, PROMPT_CHARS = 200, 500, 60_000
# A longer message is shown in parts, so that any one turn fits beside the summary so far.
TURN_CHARS, SUMMARY_CHARS = 20_000, 20_000
TAGS = ("turn", "conversation", "summary", TAG)


class Summary(NamedTuple):
    text: str
    # No call was needed.
    cached: bool


def summarise(model: Model, shown: Transcript, budget: int, progress: Progress) -> Summary:
    """Raises RbankError if a call fails. The pieces finished before it stay in the cache."""
    # The other half is for what is pinned.
    limit = min(budget // 2, SUMMARY_CHARS)

    def prompt(summary: str, turns: Sequence[str]) -> str:
        earlier = clip(defuse(summary, *TAGS), SUMMARY_CHARS)
        return render("distill", summary=earlier, conversation="\n".join(turns), limit=limit)

    statuses = {step.result_at: step.status for step in shown.steps}
    turns: list[str] = []
    for at, message in enumerate(shown.messages):
        turns += _turns(message, statuses.get(at))
    # A name for each start of the conversation, so that a grown one finds the summary of what it was.
    names = [prompt("-", ["-"])]
    for turn in turns:
        names.append(digest(names[-1], turn, length=32))
    done, summary = _longest_known(model, names)
    cached = done == len(turns)
    while done < len(turns):
        progress(done, len(turns))
        end = _end_of_piece(turns, done, PROMPT_CHARS - len(prompt(summary, ["-"])))
        summary = _ask(model, prompt(summary, turns[done:end]))
        answers.keep(model, names[end], Answer(summary))
        done = end
    return Summary(summary, cached)


def _longest_known(model: Model, names: Sequence[str]) -> tuple[int, str]:
    for count in range(len(names) - 1, 0, -1):
        if answer := answers.recall(model, names[count]):
            return count, answer.text
    return 0, ""


def _end_of_piece(turns: Sequence[str], start: int, room: int) -> int:
    end = start
    while end < len(turns) and len(turns[end]) < room:
        room -= len(turns[end]) + 1
        end += 1
    if end == start:
        raise ModelError(
            f"the distill template leaves no room within {PROMPT_CHARS:,} characters; shorten it"
        )
    return end


def _ask(model: Model, prompt: str) -> str:
    answer = model.ask(prompt)
    if answer.cut_off:
        raise ModelError("the model's reply was cut off; raise its limit or lower the budget")
    if not (text := cleaned(reply_text(answer.text))):
        raise ModelError("the model's reply holds no summary")
    return text


def _turns(message: Message, status: Status | None) -> Iterator[str]:
    role: str = message.role
    if role == "tool_call":
        text = opening(f"{message.tool} {arguments_of(message)}", CALL_CHARS)
    elif role == "tool_result":
        if status in (Status.FAILED, Status.REFUSED):
            role += f" {status.value}"
        text = opening(message.text, RESULT_CHARS)
    else:
        if message.summary or (message.typed and TITLE in message.text):
            role = "earlier_briefing"
        text = cleaned(message.text)
    # No line of the text starts in the margin, where a speaker's name would.
    text = defuse(text, *TAGS).replace("\n", "\n  ")
    for start in range(0, max(len(text), 1), TURN_CHARS):
        yield f'<turn role="{role}">{text[start : start + TURN_CHARS]}</turn>'
