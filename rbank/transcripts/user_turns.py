"""What a person typed in a run, as against all else that hosts file under the user's name."""

from functools import cached_property

from rbank.transcripts.calls import cleaned
from rbank.transcripts.results import reason_for_refusal
from rbank.transcripts.transcript import Transcript


class UserTurn:
    def __init__(self, at: int, typed: str, *, stopped_agent: bool, is_opening: bool) -> None:
        # Its place among the run's messages.
        self.at = at
        # For judging. It is not redacted: show `text`.
        self.typed = typed
        # The user had just refused a call or interrupted the agent.
        self.stopped_agent = stopped_agent
        # The agent had not yet said or done anything.
        self.is_opening = is_opening

    @cached_property
    def text(self) -> str:
        return cleaned(self.typed)


def user_turns(transcript: Transcript) -> list[UserTurn]:
    """Typed messages, and reasons given for refusing a call. A subagent's run has none."""
    if transcript.is_subagent:
        return []
    turns = []
    stopped, opening = False, True
    for at, message in enumerate(transcript.messages):
        typed = ""
        if message.role in ("assistant", "tool_call"):
            stopped, opening = False, False
        elif message.refused:
            stopped, typed = True, reason_for_refusal(message.text)
        elif message.typed:
            typed = transcript.wording.unwrap(message.text)
        elif message.interruption:
            stopped = True
        if typed:
            turns.append(UserTurn(at, typed, stopped_agent=stopped, is_opening=opening))
    return turns
