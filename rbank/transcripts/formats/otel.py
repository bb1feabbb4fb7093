"""OpenTelemetry traces. Each is a run, put together from its spans of model calls and of tools."""

import json
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator
from dataclasses import replace

from rbank.errors import RbankError
from rbank.transcripts.formats import otel_content as content
from rbank.transcripts.formats.otel_spans import Span, holds_spans, spans_in
from rbank.transcripts.labels import joined
from rbank.transcripts.message import Message
from rbank.transcripts.reader import Reader
from rbank.transcripts.records import Record, total
from rbank.transcripts.transcript import Transcript
from rbank.transcripts.turns import run_id, said, with_task

NO_CONTENT = (
    "these OpenTelemetry spans hold no messages or tool calls; "
    "trace in the GenAI or OpenInference convention, with the capture of message content on"
)


def read(records: Iterable[Record]) -> Iterator[Transcript]:
    traces: dict[str, dict[str, Span]] = defaultdict(dict)
    for record in records:
        for span in spans_in(record):
            # An exporter that tries again sends a span twice.
            traces[span.trace][span.id] = span
    runs = [run for spans in traces.values() if (run := _run(spans)).messages]
    if not runs:
        raise RbankError(NO_CONTENT)
    return iter(runs)


def _run(by_id: dict[str, Span]) -> Transcript:
    spans = sorted(by_id.values(), key=lambda span: span.started.timestamp() if span.started else 0)
    own = _agents_own(spans)
    history = SpanHistory()
    for span in own:
        if content.is_tool(span):
            history.add_tool_use(*content.tool_use(span))
        else:
            history.add_conversation(content.conversation(span), span.id)
    task = content.task(own)
    messages = with_task(history.messages, task)
    if messages and not any(message.typed for message in messages):
        messages = said("user", task, "task") + messages
    counts = _token_counts(by_id)
    names = (span.get("gen_ai.agent.name", "agent.name") for span in own)
    return Transcript(
        "otel",
        run_id("otel", spans[0].trace.removeprefix("0x")),
        messages,
        one_task=True,
        agent=joined(next(filter(None, names), None), next(filter(None, map(content.model, own)), None)),
        started_at=min((span.started for span in spans if span.started), default=None),
        ended_at=max((span.ended for span in spans if span.ended), default=None),
        input_tokens=total(sent for sent, _ in counts),
        output_tokens=total(received for _, received in counts),
        warnings=[] if any(m.typed for m in messages) else ["a trace has no task: no prompt was captured"],
    )


def _agents_own(spans: list[Span]) -> list[Span]:
    """Not those inside a tool, such as a subagent's, or inside a judge, which may be shown the answer."""
    children = defaultdict(list)
    for span in spans:
        children[span.parent].append(span.id)
    inside: set[str] = set()
    waiting = [span.id for span in spans if content.is_tool(span) or content.is_judge(span)]
    while waiting:
        found = children.pop(waiting.pop(), [])
        inside.update(found)
        waiting += found
    return [span for span in spans if span.id not in inside]


def _token_counts(by_id: dict[str, Span]) -> list[tuple[int | None, int | None]]:
    """Nested spans repeat a call's tokens, so only the innermost count. A call in a tool is no repeat."""
    counts = {id: tokens for id, span in by_id.items() if any(tokens := content.tokens(span))}
    outer: set[str] = set()
    for id in counts:
        span = by_id[id]
        while span.parent in by_id and span.parent not in outer and not content.is_tool(span):
            span = by_id[span.parent]
            outer.add(span.id)
    return [tokens for id, tokens in counts.items() if id not in outer]


def _earlier_turns(messages: list[Message]) -> int:
    """How much of a trace's first prompt is history. Each turn of a chat counts in its own trace."""
    asked = max((at for at, message in enumerate(messages) if message.typed), default=0)
    return max((at + 1 for at in range(asked) if messages[at].role not in ("user", "system")), default=0)


class SpanHistory:
    """The run so far. Each model span repeats the ones before it, and a tool's span repeats a call."""

    def __init__(self) -> None:
        self.messages: list[Message] = []
        # How often each thing was said within one conversation: a user may well say "yes" twice.
        self._said: Counter[tuple[str, str]] = Counter()
        self._calls: dict[str, Message] = {}
        self._results: dict[str, Message] = {}
        self._not_yet_run: dict[str, deque[Message]] = defaultdict(deque)

    def add_conversation(self, messages: list[Message], span_id: str) -> None:
        here: Counter[tuple[str, str]] = Counter()
        earlier = 0 if self.messages else _earlier_turns(messages)
        for position, message in enumerate(messages):
            if message.role == "tool_result" and message.call_id in self._results:
                self._correct(self._results[message.call_id], message)
                continue
            key = (message.role, message.call_id if message.is_tool else message.text.strip())
            here[key] += 1
            if here[key] > self._said[key]:
                self._said[key] += 1
                message.id = f"{span_id}-{message.id}"
                if position >= earlier:
                    self._add(message)
                elif not message.is_tool:
                    self._add(replace(message, hidden=message.role != "system"))

    def add_tool_use(self, call: Message, result: Message) -> None:
        asked = self._calls.get(call.call_id) or self._first_not_yet_run(call.tool)
        if asked is None:
            asked = call
            call.call_id = call.call_id or call.id
            self._said[call.role, call.call_id] += 1
            self._add(call)
        result.call_id = asked.call_id
        self._add(result)

    def _add(self, message: Message) -> None:
        self.messages.append(message)
        if message.role == "tool_call":
            self._calls[message.call_id] = message
            self._not_yet_run[message.tool].append(message)
        elif message.role == "tool_result":
            self._results[message.call_id] = message

    def _first_not_yet_run(self, tool: str) -> Message | None:
        calls = self._not_yet_run[tool]
        while calls and calls[0].call_id in self._results:
            calls.popleft()
        return calls[0] if calls else None

    @staticmethod
    def _correct(known: Message, shown: Message) -> None:
        """The text is what the model was shown, unless only the tool's span says what went wrong."""
        if known.failed and known.text and not shown.failed:
            return
        known.text = shown.text or known.text
        known.refused = shown.refused
        known.failed = (known.failed or shown.failed) and not shown.refused


READER = Reader(
    holds_spans,
    read,
    sign='"(?:resource_?[sS]pans|span_?(?:id|Id|ID))" *:',
    objects={"opentelemetry.ReadableSpan": lambda span: json.loads(span.to_json())},
)
