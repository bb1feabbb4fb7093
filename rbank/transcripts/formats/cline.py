"""Cline's histories: message lists with calls in the agent's text, and results in the user's."""

import re
from collections.abc import Iterable, Iterator

from rbank.transcripts.formats import chat
from rbank.transcripts.message import Message
from rbank.transcripts.reader import Reader
from rbank.transcripts.records import Record, as_records
from rbank.transcripts.tools import tool_table
from rbank.transcripts.transcript import Transcript
from rbank.transcripts.turns import call, result, said, text_of
from rbank.transcripts.wording import Wording

# The result of one of these is what the user replied.
TALK = "ask_followup_question attempt_completion plan_mode_respond"
TOOLS = tool_table(
    shell="execute_command",
    read="read_file list_files search_files list_code_definition_names",
    edit="write_to_file replace_in_file apply_diff",
    aid=TALK,
)
WORDING = Wording(appended_tags=("environment_details",))
# Such as `[read_file for 'a.js'] Result:`.
RESULT = re.compile(r"(?s)\[(\w+)(?: .{0,5000}?)?\] Result:\s*")
FAILED = "The tool execution failed"
ARGUMENTS = ("command", "path", "regex", "question", "result", "response")
TYPED_TAGS = ("task", "feedback", "answer", "user_message")
FEEDBACK = "following feedback:\n<feedback>"


def matches(record: Record) -> bool:
    first = next(iter(as_records(record.get("messages"))), record)
    return first.get("role") == "user" and text_of(first.get("content")).startswith("<task>")


def read(records: Iterable[Record]) -> Iterator[Transcript]:
    for run in chat.read(records):
        # Anyone may open a prompt with <task>.
        if any(RESULT.match(message.text) for message in run.messages):
            run.format, run.tools, run.messages = "cline", TOOLS, _messages(run.messages)
        yield run


def _messages(saved: list[Message]) -> list[Message]:
    messages: list[Message] = []
    for message in saved:
        header = RESULT.match(message.text)
        if header and (message.typed or message.role == "tool_result"):
            tool, output = header[1], message.text[header.end() :]
            if message.typed:
                messages.append(_take_call(messages[-1] if messages else None, tool, message.id))
            messages += _result(tool, output, message)
        elif message.typed:
            messages.append(Message("user", message.text, message.id, hidden=True))
            messages += _typed(message.text, message.id)
        else:
            messages.append(message)
    return [message for message in messages if message.text or message.is_tool]


def _take_call(reply: Message | None, tool: str, id: str) -> Message:
    """Move the call out of the text of the agent's reply."""
    if reply is None or reply.role != "assistant":
        return call(tool, {}, id)
    words, _, written = reply.text.partition(f"<{tool}>")
    arguments = {name: value for name in ARGUMENTS if (value := _inside(name, written))}
    reply.text = "\n".join([words, *arguments.values()] if tool in TALK.split() else [words]).strip()
    return call(tool, arguments, reply.id)


def _result(tool: str, output: str, saved: Message) -> list[Message]:
    if tool in TALK.split():
        return [result("", saved.id, saved.call_id, False), *_typed(output, saved.id)]
    failed = True if saved.failed or output.startswith(FAILED) else None
    # Further on, the words may be those of any file that was read.
    if FEEDBACK not in output[:200]:
        return [result(output, saved.id, saved.call_id, failed)]
    before, _, rest = output.partition(FEEDBACK)
    feedback, _, after = rest.partition("</feedback>")
    return [
        result(before + after, saved.id, saved.call_id, failed),
        *said("user", feedback.strip(), saved.id),
    ]


def _typed(text: str, id: str) -> list[Message]:
    """The host puts all that the user types in tags."""
    return said("user", next(filter(None, (_inside(tag, text) for tag in TYPED_TAGS)), ""), id)


def _inside(tag: str, text: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()


READER = Reader(matches, read, sign='"<task>', wording=WORDING)
