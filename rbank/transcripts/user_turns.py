"""What a person typed in a run, as against all else that hosts file under the user's name."""

from functools import cached_property

from rbank.transcripts.answers import answers_in
from rbank.transcripts.calls import cleaned
from rbank.transcripts.results import reason_for_refusal
from rbank.transcripts.tools import ToolKind
from rbank.transcripts.transcript import Transcript


class UserTurn:
    def __init__(
        self, at: int, typed: str, *, stopped_agent: bool, is_opening: bool, asked: str | None = None
    ) -> None:
        # Its place among the run's messages. Answers to questions that were asked together share one.
        self.at = at
        # For judging. It is not redacted: show `text`.
        self.typed = typed
        # The user had just refused a call or interrupted the agent.
        self.stopped_agent = stopped_agent
        # The agent had not yet said or done anything.
        self.is_opening = is_opening
        # It answers a question that the agent put through a tool, perhaps with one of the agent's options.
        self.is_answer = asked is not None
        self._asked = asked or ""

    @cached_property
    def text(self) -> str:
        return cleaned(self.typed)

    @cached_property
    def question(self) -> str:
        """What an answer answers, where that is known. Redacted."""
        return cleaned(self._asked)


def user_turns(transcript: Transcript) -> list[UserTurn]:
    """Typed messages, reasons for refusing a call, and answers to questions. A subagent's run has none."""
    if transcript.is_subagent:
        return []
    questions = {step.result_at: step for step in transcript.steps if step.kind is ToolKind.ASK}
    turns = []
    stopped, opening = False, True
    for at, message in enumerate(transcript.messages):
        typed = ""
        if message.role in ("assistant", "tool_call"):
            stopped, opening = False, False
        elif message.refused:
            stopped, typed = True, transcript.wording.typed(reason_for_refusal(message.text))
        elif message.typed and not message.relayed:
            typed = transcript.wording.unwrap(message.text)
        elif message.interruption:
            stopped = True
        elif at in questions:
            for question, text in answers_in(questions[at], transcript):
                turns.append(UserTurn(at, text, stopped_agent=False, is_opening=False, asked=question))
        if typed:
            turns.append(UserTurn(at, typed, stopped_agent=stopped, is_opening=opening))
    return turns
