"""What the scripted model is sent and what it answers, in terms that fit every wire format."""

from typing import NamedTuple

# The model's answer when it is asked to compact. A script may go on from it, as from a prompt.
SUMMARY = "<state_snapshot>Some work was done.</state_snapshot>"


class Say(NamedTuple):
    text: str


class Run(NamedTuple):
    command: str
    # Claim that the context is nearly full, so that the host compacts it.
    fills_context: bool = False


class Delegate(NamedTuple):
    """To a subagent that starts with nothing but this task."""

    task: str


class Call(NamedTuple):
    """A host's own tool for working with subagents."""

    name: str
    arguments: dict


class Message(NamedTuple):
    # "agent" for the model's own words and calls, "result" for a tool's, and "input" for all else.
    role: str
    text: str


class Request(NamedTuple):
    messages: list[Message]
    tools: list[str]
    wants_summary: bool

    @property
    def text(self):
        """All that the model is told."""
        return "\n".join(message.text for message in self.messages if message.role != "agent")


def text_in(value):
    """Every string in a piece of JSON."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return "\n".join(text_in(each) for each in value)
    return value if isinstance(value, str) else ""


def place_in(script, request):
    """The script's last prompt that the request holds, and the number of steps taken since."""
    for prompt in reversed(script):
        for index, message in enumerate(request.messages):
            if message.role == "input" and prompt in message.text:
                return prompt, sum(later.role == "result" for later in request.messages[index:])
    return None, 0
