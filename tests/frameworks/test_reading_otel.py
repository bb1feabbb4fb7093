"""Traces: small made-up ones in each exporter's layout, and those of real tracers."""

import json
import zipfile
from pathlib import Path

import pytest

from rbank import RbankError
from rbank.transcripts.read import read_messages
from rbank.transcripts.requests import first_request
from tests.frameworks import story

START = 1_800_000_000


def span(id, second, attributes, parent="root", error="", trace="t1"):
    return {
        "trace": trace,
        "id": id,
        "parent": parent,
        "at": START + second,
        "has": attributes,
        "error": error,
    }


def genai(history, reply):
    def message(role, body):
        if role == "call":
            part = {"type": "tool_call", "id": body[0], "name": body[1], "arguments": body[2]}
            return {"role": "assistant", "parts": [part]}
        if role == "tool":
            return {
                "role": role,
                "parts": [{"type": "tool_call_response", "id": body[0], "response": body[1]}],
            }
        return {"role": role, "parts": [{"type": "text", "content": body}]}

    return {
        "gen_ai.input.messages": json.dumps([message(*each) for each in history]),
        "gen_ai.output.messages": json.dumps([message(*reply)]),
        "gen_ai.usage.input_tokens": story.SENT,
        "gen_ai.usage.output_tokens": story.RECEIVED,
    }


def numbered(history, reply):
    attributes = {"gen_ai.usage.prompt_tokens": story.SENT, "gen_ai.usage.completion_tokens": story.RECEIVED}
    for name, messages in (("prompt", history), ("completion", [reply])):
        for index, (role, body) in enumerate(messages):
            fields = {"role": role, "content": body}
            if role == "call":
                fields = {"role": "assistant", "tool_calls.0.id": body[0], "tool_calls.0.name": body[1]}
                fields["tool_calls.0.arguments"] = json.dumps(body[2])
            elif role == "tool":
                fields = {"role": role, "tool_call_id": body[0], "content": body[1]}
            attributes |= {f"gen_ai.{name}.{index}.{key}": value for key, value in fields.items()}
    return attributes


def trace(vocabulary=genai, with_ids=True):
    """The story's spans, latest first. The root repeats the tokens of all the others."""
    history = [("system", story.INSTRUCTIONS), ("user", story.TASK)]
    spans = [span("root", 0, {"gen_ai.usage.input_tokens": 500, "gen_ai.usage.output_tokens": 50}, "")]
    errors = (story.BAD_ORDER, "", story.BAD_CHANNEL, "")
    for turn, ((tool, arguments), error) in enumerate(zip(story.CALLS, errors, strict=True)):
        id = f"c{turn}" if with_ids else ""
        reply = ("call", (id, tool, arguments))
        run = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": tool, "gen_ai.tool.call.id": id}
        spans.append(span(f"model{turn}", 2 * turn + 1, vocabulary(history, reply)))
        spans.append(span(f"tool{turn}", 2 * turn + 2, run, error=error))
        history = [*history, reply, ("tool", (id, error or "done"))]
    return [span("last", 9, vocabulary(history, ("assistant", story.ANSWER))), *reversed(spans)]


def flat(spans):
    return [
        {
            "context": {"trace_id": each["trace"], "span_id": each["id"]},
            "parent_id": each["parent"],
            "start_time": each["at"],
            "end_time": each["at"] + 1,
            "attributes": each["has"],
            "status": {"status_code": "ERROR" if each["error"] else "OK", "description": each["error"]},
        }
        for each in spans
    ]


def otlp(spans):
    saved = [
        {
            "traceId": each["trace"],
            "spanId": each["id"],
            "parentSpanId": each["parent"],
            "startTimeUnixNano": str(each["at"] * 10**9),
            "endTimeUnixNano": str((each["at"] + 1) * 10**9),
            "attributes": [
                {"key": key, "value": {"intValue" if isinstance(value, int) else "stringValue": str(value)}}
                for key, value in each["has"].items()
            ],
            "status": {"code": 2, "message": each["error"]} if each["error"] else {},
        }
        for each in spans
    ]
    return {"resourceSpans": [{"scopeSpans": [{"spans": saved}]}]}


def jaeger(spans):
    saved = []
    for each in spans:
        tags = {**each["has"], "error": bool(each["error"]), "otel.status_description": each["error"]}
        saved.append(
            {
                "traceID": each["trace"],
                "spanID": each["id"],
                "references": [{"refType": "CHILD_OF", "spanID": each["parent"]}],
                "startTime": each["at"] * 10**6,
                "duration": 10**6,
                "tags": [{"key": key, "value": value} for key, value in tags.items()],
            }
        )
    return {"data": [{"traceID": "t1", "spans": saved}]}


@pytest.mark.parametrize("layout", [flat, otlp, jaeger])
@pytest.mark.parametrize("vocabulary", [genai, numbered])
@pytest.mark.parametrize("with_ids", [True, False])
def test_every_layout_and_vocabulary_gives_the_same_run(layout, vocabulary, with_ids):
    found = story.check(layout(trace(vocabulary, with_ids)))
    assert (found["occurred_at"], found["duration_seconds"]) == ("2027-01-15T08:00:00+00:00", 10)
    assert found == story.check(flat(trace()))


def test_a_collectors_file_may_split_repeat_and_interleave_traces():
    other = [{**each, "trace": "t2"} for each in trace()]
    request = span("get", 0, {"http.method": "GET"}, trace="t3")
    batches = (trace()[:4] + other[:4], [request], other[4:] + trace()[2:])
    runs = read_messages("\n".join(json.dumps(otlp(batch)) for batch in batches).encode())
    assert [(len(run.steps), run.input_tokens) for run in runs] == [(4, 500)] * 2
    assert runs[0].run_id != runs[1].run_id


def test_a_subagent_inside_a_tool_adds_only_its_tokens():
    inner = span("inner", 4, genai([("user", "Look up the order")], ("assistant", "Found.")), "tool1")
    spans = flat([*trace(), inner])
    story.check(spans, tokens=660)
    assert "Look up" not in repr(read_messages(spans))


def test_a_judges_prompt_is_left_out():
    judge = span("judge", 10, {"openinference.span.kind": "EVALUATOR"})
    asked = span("asked", 11, genai([("user", "The answer is 42")], ("assistant", "Right.")), "judge")
    assert "The answer" not in repr(read_messages(flat([*trace(), judge, asked])))


def test_a_later_turn_of_a_chat_does_not_count_the_earlier_ones_again():
    before = [("user", story.TASK), ("call", ("c1", "refund", {})), ("tool", ("c1", "Error: no"))]
    history = [*before, ("assistant", "I failed."), ("user", "Tell the customer why")]
    calling = ("call", ("c2", "notify", {}))
    later = genai([*history, calling, ("tool", ("c2", "sent"))], ("assistant", "Done."))
    (run,) = read_messages(flat([span("a", 1, genai(history, calling)), span("b", 2, later)]))
    assert first_request(run) == "Tell the customer why"
    assert [(step.tool, step.worked) for step in run.steps] == [("notify", True)]


def test_a_chat_that_names_its_span_is_still_a_chat():
    ids = {"trace_id": "t1", "span_id": "s1"}
    chat = {"trace": ids, "messages": [{"role": "user", "content": story.TASK, **ids}]}
    assert [read_messages(form)[0].format for form in (chat, chat["messages"])] == ["messages"] * 2


def test_words_that_are_said_twice_are_kept_twice():
    history = [("user", story.TASK), ("assistant", "Sure?"), ("user", "yes")]
    again = [*history, ("assistant", "Sure?"), ("user", "yes")]
    spans = [span("a", 1, genai(history, again[3])), span("b", 2, genai(again, ("assistant", "Done.")))]
    (run,) = read_messages(flat(spans))
    assert [message.text for message in run.messages] == [*(text for _, text in again), "Done."]


def test_spans_that_are_their_own_ancestors_end():
    looped = [{**each, "parent": "last"} if each["id"] == "root" else each for each in trace()]
    assert len(read_messages(flat(looped))[0].steps) == 4


def test_a_list_of_genai_messages():
    (run,) = read_messages(json.loads(trace()[0]["has"]["gen_ai.input.messages"]))
    assert first_request(run) == story.TASK
    assert [(step.tool, step.call.input) for step in run.steps] == story.CALLS


def test_spans_without_content_say_what_is_missing():
    with pytest.raises(RbankError, match="capture of message content"):
        read_messages(flat([each for each in trace() if each["id"] == "root"]))
    (run,) = read_messages(flat([each for each in trace() if each["id"].startswith("tool")]))
    assert [step.failed for step in run.steps] == [True, False, True, False]
    assert "no prompt was captured" in run.warnings[0]


def test_another_archive_or_object_is_refused_by_name(rbank):
    with zipfile.ZipFile("other.zip", "w") as archive:
        archive.writestr("header.json", "{}")
    assert "a zip archive" in rbank("extract", "other.zip").err
    with pytest.raises(RbankError, match=r"got object.*pydantic-ai"):
        read_messages(object())


@pytest.fixture
def tracing():
    sdk = pytest.importorskip("opentelemetry.sdk.trace")
    from opentelemetry.sdk.trace.export import SimpleSpanProcessor
    from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

    provider, exporter = sdk.TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    return provider, exporter


def check_traced(exporter):
    spans = exporter.get_finished_spans()
    # As the console exporter prints them.
    Path("spans.json").write_text("\n".join(each.to_json() for each in spans))
    assert story.check(spans) == story.check(Path("spans.json"))


def test_pydantic_ai_traced_in_the_genai_convention(tracing):
    from tests.frameworks.test_reading_pydantic_ai import agent

    from pydantic_ai.capabilities import Instrumentation  # isort: skip
    from pydantic_ai.models.instrumented import InstrumentationSettings  # isort: skip

    provider, exporter = tracing
    agent(capabilities=[Instrumentation(InstrumentationSettings(tracer_provider=provider))]).run_sync(
        story.TASK
    )
    check_traced(exporter)


def test_langchain_traced_by_openinference(tracing):
    from tests.frameworks.test_reading_langchain import agent

    provider, exporter = tracing
    tracer = pytest.importorskip("openinference.instrumentation.langchain").LangChainInstrumentor()
    tracer.instrument(tracer_provider=provider)
    try:
        agent(system_prompt=story.INSTRUCTIONS).invoke({"messages": [("user", story.TASK)]})
    finally:
        tracer.uninstrument()
    check_traced(exporter)
