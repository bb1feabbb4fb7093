"""The JSON that an API or an agent CLI puts round a reply."""

from typing import Any, NamedTuple

from rbank.errors import NoLessonError, RbankError
from rbank.system import jsonio
from rbank.text.plain import clip, one_line
from rbank.text.redact import redact

CUT_SHORT = ("length", "max_tokens", "incomplete", "content_filter", "model_context_window_exceeded")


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


def _open(record: dict[str, Any]) -> Opened | None:
    if error := record.get("error") or (record.get("is_error") and (record.get("result") or "no message")):
        message = error.get("message", error) if isinstance(error, dict) else error
        raise NoLessonError(f"the reply is an error: {clip(one_line(redact(str(message))), 200)}")
    match record:
        case {"response": {"body": dict(inner)}} | {"output": {"message": _} as inner}:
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
    return Opened(_visible(content or "").replace("\r\n", "\n"), str(stop).lower() in CUT_SHORT)


def _visible(content: str | list[dict[str, Any]]) -> str:
    if isinstance(content, str):
        return content
    spoken = (part for part in content if part.get("type", "text") in ("text", "output_text"))
    given = (jsonio.dumps(part["input"]).decode() for part in content if part.get("type") == "tool_use")
    return "".join(part.get("text", "") for part in spoken if not part.get("thought")) + "\n".join(given)
