"""The JSON that an API or an agent CLI puts round a reply."""

from typing import Any, NamedTuple

from rbank.errors import NoLessonError, RbankError
from rbank.llm.model import brief
from rbank.system import jsonio

# How servers say that the model itself ended its reply. They have many more words for cutting one off.
FINISHED = (
    *("stop", "stop_sequence", "end", "end_turn", "eos", "eos_token", "normal"),
    *("complete", "completed", "finished", "success", "tool_calls", "tool_use", "function_call"),
)
NOT_STATED = ("", "none", "null", "unknown")


class Opened(NamedTuple):
    text: str
    cut_off: bool = False


def open_envelope(text: str) -> Opened:
    """The reply inside an envelope, or the text itself if it is in none."""
    if not text.lstrip().startswith(("{", "[", '"')):
        return Opened(text)
    try:
        document = jsonio.loads(text)
        if isinstance(document, str):
            # What `jq` prints without -r.
            return Opened(document)
        # `claude -p --verbose` lists every event, and the result last.
        return _open(document[-1] if isinstance(document, list) else document) or Opened(text)
    except NoLessonError:
        raise
    except (RbankError, LookupError, TypeError, AttributeError):
        return Opened(text)


def is_cut_off(stop_reason: object) -> bool:
    return str(stop_reason).lower() not in (*FINISHED, *NOT_STATED)


def _open(record: dict[str, Any]) -> Opened | None:
    if "title" in record and "content" in record:
        # A lesson, whose `error` is the one that it is about.
        return None
    if error := record.get("error") or (record.get("is_error") and (record.get("result") or "no message")):
        message = error.get("message", error) if isinstance(error, dict) else error
        raise NoLessonError(f"the reply is an error: {brief(str(message))}")
    match record:
        case {"response": {"body": dict(inner)}}:
            return _open(inner)
        case {"output": {"message": _} as inner}:
            return _open({**inner, "done_reason": record.get("stopReason")})
        case {"structured_output": dict(value)}:
            return Opened(jsonio.dumps(value).decode())
        case {"choices": [{"message": dict(message)} as choice, *_]}:
            calls = (call["function"]["arguments"] for call in message.get("tool_calls") or ())
            content, stop = message.get("content") or "\n".join(calls), choice.get("finish_reason")
        case {"choices": [{"text": content} as choice, *_]}:
            stop = choice.get("finish_reason")
        case {"candidates": [{"content": {"parts": content}} as choice, *_]}:
            stop = choice.get("finishReason")
        case {"output": [*outputs]}:
            content = [part for each in outputs if each["type"] == "message" for part in each["content"]]
            stop = record.get("status")
        case {"role": "assistant", "content": content} | {"type": "result", "result": content}:
            stop = record.get("stop_reason")
        case {"message": {"content": content}} | {"response": str(content)} | {"generated_text": content}:
            stop = record.get("done_reason")
        case _:
            return None
    return Opened(visible_text(content or "").replace("\r\n", "\n"), is_cut_off(stop))


def visible_text(content: str | list[dict[str, Any]]) -> str:
    """A message's content as one text, without the model's thinking."""
    if isinstance(content, str):
        return content
    spoken, tool_inputs = [], []
    for part in content:
        kind = part.get("type", "text")
        if kind in ("text", "output_text") and not part.get("thought"):
            spoken.append(part.get("text", ""))
        elif kind == "tool_use":
            tool_inputs.append(jsonio.dumps(part["input"]).decode())
    return "".join(spoken) + "\n".join(tool_inputs)
