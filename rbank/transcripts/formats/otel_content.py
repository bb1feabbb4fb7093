"""What one span says of a model or a tool, in the GenAI, OpenLLMetry and OpenInference vocabularies."""

from typing import Any

from rbank.pool.items import as_text
from rbank.transcripts.formats.genai_messages import genai_messages
from rbank.transcripts.formats.otel_spans import Span
from rbank.transcripts.message import Message
from rbank.transcripts.records import Record, as_record, as_records, at, embedded, total
from rbank.transcripts.turns import call, join_calls, output_of, result, said, text_of

KINDS = ("openinference.span.kind", "gen_ai.operation.name", "traceloop.span.kind", "llm.request.type")
INPUT_TOKENS = ("gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens", "llm.token_count.prompt")
OUTPUT_TOKENS = ("gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens", "llm.token_count.completion")
TOOL_NAMES = ("gen_ai.tool.name", "tool.name", "traceloop.entity.name")
TOOL_INPUTS = (
    *("gen_ai.tool.call.arguments", "input.value", "traceloop.entity.input"),
    "gcp.vertex.agent.tool_call_args",
)
TOOL_OUTPUTS = (
    *("gen_ai.tool.call.result", "output.value", "traceloop.entity.output"),
    "gcp.vertex.agent.tool_response",
)


def is_tool(span: Span) -> bool:
    return _kind(span) in ("tool", "execute_tool")


def is_judge(span: Span) -> bool:
    return _kind(span) in ("evaluator", "guardrail")


def tokens(span: Span) -> tuple[int | None, int | None]:
    if _kind(span).startswith("embed"):
        return None, None
    return total([span.get(*INPUT_TOKENS)]), total([span.get(*OUTPUT_TOKENS)])


def model(span: Span) -> str:
    return as_text(span.get("gen_ai.request.model", "llm.model_name")) if any(tokens(span)) else ""


def task(spans: list[Span]) -> str:
    """What the outermost chain or agent was asked, if that was just a text."""
    first = next((span for span in spans if _kind(span) in ("chain", "agent")), None)
    value = _data(first.get("input.value")) if first else None
    if isinstance(value, dict):
        value = value.get("task") or value.get("input")
    return value if isinstance(value, str) else ""


def conversation(span: Span) -> list[Message]:
    """All that a model was shown, and its reply."""
    asked = as_records(_data(span.get("gen_ai.input.messages")))
    asked = asked or _numbered(span, "llm.input_messages") or _numbered(span, "gen_ai.prompt")
    replies = as_records(_data(span.get("gen_ai.output.messages")))
    replies = replies or _numbered(span, "llm.output_messages") or _numbered(span, "gen_ai.completion")
    replies = [{"role": "assistant", **reply} for reply in replies]
    messages = said("system", _instructions(span), "system") + genai_messages(asked + replies)
    join_calls(messages)
    return messages


def tool_use(span: Span) -> tuple[Message, Message]:
    """A tool span's call and result."""
    name = span.get(*TOOL_NAMES) or span.name.removeprefix("execute_tool ")
    call_id = span.get("gen_ai.tool.call.id", "tool.id", "tool_call.id")
    output = span.get(*TOOL_OUTPUTS)
    text, failed = output_of(output), span.failed
    # LangChain's tracers save the whole tool message.
    if at(saved := _data(output), "type") == "tool":
        fields = as_record(saved.get("data")) or saved
        text, failed = output_of(fields.get("content")), failed or fields.get("status") == "error"
        call_id = call_id or fields.get("tool_call_id")
    text = text or (span.error if failed else "")
    made = call(name, span.get(*TOOL_INPUTS), span.id, call_id)
    return made, result(text, span.id, call_id, failed or None, made.tool)


def _kind(span: Span) -> str:
    return as_text(span.get(*KINDS)).lower()


def _data(value: Any) -> Any:
    """An attribute holds structured data as it is, or as JSON text."""
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        return embedded(value) or value
    return value


def _instructions(span: Span) -> str:
    value = _data(span.get("gen_ai.system_instructions"))
    return text_of([part.get("content") for part in as_records(value)] or value)


def _numbered(span: Span, prefix: str) -> list[Record]:
    """Messages that are spread over attributes such as `gen_ai.prompt.0.role`, in a chat API's shape."""
    entries = []
    for fields in _groups(span.attributes, prefix, "message."):
        blocks = [part.get("text") for part in _groups(fields, "contents", "message_content.")]
        calls = [
            {
                "id": each.get("id"),
                "name": each.get("name") or each.get("function.name"),
                "arguments": each.get("arguments") or each.get("function.arguments"),
            }
            for each in _groups(fields, "tool_calls", "tool_call.")
        ]
        entry = {key: fields[key] for key in ("role", "name", "tool_call_id") if fields.get(key)}
        entries.append({**entry, "content": fields.get("content") or text_of(blocks), "tool_calls": calls})
    return entries


def _groups(attributes: Record, prefix: str, filler: str) -> list[Record]:
    """The fields under `prefix.0`, `prefix.1` and so on. OpenInference puts `filler` before each name."""
    groups: dict[int, Record] = {}
    for key, value in attributes.items():
        if key.startswith(f"{prefix}."):
            index, _, name = key[len(prefix) + 1 :].partition(".")
            if index.isdecimal() and len(index) < 9:
                groups.setdefault(int(index), {})[name.removeprefix(filler)] = value
    return [groups[index] for index in sorted(groups)]
