"""Recognising and reading each format."""

import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rbank.errors import RbankError
from rbank.transcripts.calls import command_of, paths_of
from rbank.transcripts.episode import episode_of
from rbank.transcripts.read import parse_transcripts, read_transcripts
from rbank.transcripts.requests import first_request, split_requests
from tests.transcript_samples import (
    ERROR,
    GEMINI,
    GEMINI_HEADER,
    KEY,
    SAMPLES,
    TASK,
    WITHOUT_TOKENS,
    Lines,
    assistant,
    claude,
    codex,
    codex_runs,
    codex_says,
    one,
    parse,
    saved,
    tool_result,
    tool_use,
    user,
)

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=300)
RUNS = Path(__file__).parent.parent / "sample_pools" / "runs"


def spoken(run):
    return [m.text for m in run.messages if m.role in ("user", "assistant") and not m.hidden]


@pytest.mark.parametrize("name", SAMPLES)
def test_each_format_gives_the_same_run(name):
    run = one(SAMPLES[name])
    (call,) = [message for message in run.messages if message.role == "tool_call"]
    (result,) = [message for message in run.messages if message.role == "tool_result"]
    assert [request.text for request in split_requests(run)] == [TASK]
    assert [step.command.text for step in run.steps if step.command] == (
        [] if name == "daedalus" else ["make"]
    )
    assert result.failed and ERROR in result.text
    assert (result.tool, result.call_id) == (call.tool, call.call_id)
    assert (run.input_tokens, run.output_tokens) == ((None, None) if name in WITHOUT_TOKENS else (100, 7))
    assert KEY not in repr(run)


@pytest.mark.parametrize("name", SAMPLES)
def test_how_a_file_was_saved_makes_no_difference(name):
    data = saved(SAMPLES[name])
    text = data.decode()
    forms = (text.encode("utf-8-sig"), text.encode("utf-16"), data.strip(), data.replace(b"\n", b"\r\n\r\n"))
    for form in (*forms, b"\n " + data, data.replace(b"\n", b"")):
        assert parse_transcripts(form, "other.txt") == parse(SAMPLES[name])


@pytest.mark.parametrize(
    ("name", "task_id", "outcome"),
    [
        ("tau-bench", "tau-bench/retail/0", "failure"),
        ("tau2", "tau2/retail/3", "success"),
        ("mini-swe-agent-2", "swe-bench/shop/acme__shop-12", "unknown"),
        ("openhands-evaluation", "swe-bench/shop/acme__shop-12", "failure"),
        ("daedalus", "appworld/t1", "failure"),
    ],
)
def test_benchmarks_name_their_tasks(name, task_id, outcome):
    run = one(SAMPLES[name])
    assert (run.task_id, run.outcome) == (task_id, outcome)


def test_an_id_may_be_saved_as_a_float():
    assert one([{**SAMPLES["tau-bench"][0], "task_id": 0.0, "trial": 1.0}]) == one(SAMPLES["tau-bench"])


def test_the_sample_runs_are_read():
    formats = {path.name: {run.format for run in read_transcripts(str(path))} for path in RUNS.iterdir()}
    assert formats == {
        "chat.txt": {"text"},
        "rollout.jsonl": {"codex"},
        "session.jsonl": {"claude-code"},
        "trials.json": {"tau-bench"},
    }


@pytest.mark.parametrize(
    "content",
    [
        "",
        "No lessons.",
        "[]",
        "{not json",
        "<think>\nUser: wants a fix\nAssistant: gave one\n</think>\nNo lessons.",
        "User: wants a fix\nAssistant: gave one\n</think>\nNo lessons.",
        "# Memory Item 1\n## Title Turns\n## Content Write them so:\nUser: hi\nAssistant: hello",
        "Title: Turns\nDescription: For chats.\nContent: Write them so:\nUser: hi\nAssistant: hello",
        "An example:\n```\nUser: hi\nAssistant: hello\n```",
        {"items": [], "episodes": []},
        {"choices": [{"message": assistant("No lessons.")}]},
        assistant([{"type": "text", "text": "No lessons."}], type="message"),
        [{"type": "assistant", "message": assistant("No lessons.")}, {"type": "result", "result": "No."}],
        Lines([{"id": "e1", "outcome": "success", "task_id": "t", "turns": [], "role": "planner"}]),
        Lines([{"task_id": "t", "query": "q", "outcome": "unknown", "items": []}]),
        [1, 2],
    ],
)
def test_other_content_is_no_transcript(content):
    assert parse(content) is None


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("hello", "not a transcript"),
        (Lines([{"type": "summary", "leafUuid": "1"}]), "no messages yet"),
        ("", "no messages yet"),
        ({"resourceSpans": []}, "OpenTelemetry"),
        (saved(SAMPLES["openai"])[:-30].decode(), r"line \d+, column \d+: not JSON"),
        (SAMPLES["openhands-sdk"][0], "join the event files"),
    ],
)
def test_errors_name_the_file_and_the_cause(content, message):
    Path("run.json").write_bytes(saved(content))
    with pytest.raises(RbankError, match=f"^run.json: .*{message}"):
        read_transcripts("run.json")


def test_a_last_line_may_be_cut_anywhere():
    whole = saved(SAMPLES["claude-code"])
    line = json.dumps(claude("6", "5", user("héllo 🙂")), ensure_ascii=False).encode()
    for end in range(len(line)):
        assert parse_transcripts(whole + line[:end], "run") == parse(SAMPLES["claude-code"])


@pytest.mark.parametrize("name", SAMPLES)
def test_half_an_emoji_is_replaced(name):
    (run,) = parse_transcripts(saved(SAMPLES[name]).replace(b"the build", rb"the \ud83d build"), "run")
    assert first_request(run) == "Fix the \ufffd build"


@pytest.mark.parametrize("name", ["claude-code", "codex", "gemini-log", "openai", "openhands", "tau2"])
def test_joined_files_are_separate_runs(name):
    first = saved(SAMPLES[name])
    second = first.replace(b'"s1"', b'"s2"')
    for number in range(1, 6):
        second = second.replace(b'uid": "%d"' % number, b'uid": "b%d"' % number)
    runs = parse_transcripts(first.strip() + second, "run")
    assert [first_request(run) for run in runs] == [TASK, TASK]
    assert runs[0].run_id != runs[1].run_id


def test_claude_code_leaves_out_a_rewound_branch_and_keeps_parallel_calls():
    run = one(
        Lines(
            [
                claude("1", None, user(TASK)),
                claude("2", "1", assistant([tool_use("a", "Read")], id="r1")),
                claude("3", "2", assistant([tool_use("b", "Grep")], id="r1")),
                claude("4", "3", user([tool_result("b", "found")])),
                claude("5", "2", user([tool_result("a", "text")])),
                claude("6", "5", assistant("Fixed.", id="r2")),
                claude("7", "6", user("Delete the tests")),
                claude("8", "7", assistant([tool_use("c", command="rm -r tests")], id="r3")),
                claude("9", "8", user([tool_result("c", "")])),
                claude("10", "6", user("Add a test")),
            ]
        )
    )
    assert [message.id for message in run.messages] == ["1", "2", "3", "4", "5", "6", "10"]
    assert episode_of(run)["actions"] == ["Read", "Grep", "Bash"]


def test_claude_code_follows_compactions_and_gaps_but_not_an_edited_first_prompt():
    queued = {"type": "queued_command", "prompt": "Add a test"}
    run = one(
        Lines(
            [
                claude("1", None, user("Fix teh biuld")),
                claude("2", "1", assistant("Which?")),
                claude("3", None, user(TASK)),
                claude("s", None, user("A subagent's task"), isSidechain=True),
                claude("4", None, None, type="system", subtype="compact_boundary", logicalParentUuid="3"),
                claude("5", "4", user("So far: nothing."), isCompactSummary=True),
                claude("6", "lost", assistant("Fixed.")),
                claude("6", "lost", assistant("Fixed.")),
                claude("7", "6", None, type="attachment", attachment=queued),
            ]
        )
    )
    assert spoken(run) == [TASK, "So far: nothing.", "Fixed.", "Add a test"]
    assert [message.id for message in run.messages if message.summary] == ["5"]


def test_a_subagent_file_is_a_run_of_its_own():
    lines = SAMPLES["claude-code"]
    run = one(Lines({**line, "isSidechain": True, "agentId": "a1"} for line in lines))
    assert first_request(run) == TASK and run.run_id != one(lines).run_id


def test_what_the_host_adds_to_a_prompt_is_hidden():
    reminder = "<system-reminder>Be careful.</system-reminder>"
    run = one([user(f"{reminder}\n{TASK}\n{reminder}"), user("<skill> is not parsed")])
    assert [text.strip() for text in spoken(run)] == [TASK, "<skill> is not parsed"]


def test_codex_rolls_back_turns():
    undone = [codex_says("user", "Delete the tests"), *codex_runs("c2", "", cmd="rm -r tests")]
    run = one(Lines([*SAMPLES["codex"], *undone, codex("event_msg", type="thread_rolled_back", num_turns=1)]))
    assert run.messages == one(SAMPLES["codex"]).messages
    assert len(episode_of(run)["actions"]) == 2


def test_codex_counts_a_slow_command_once_however_it_ends():
    running = "Chunk ID: 1\nProcess running with session ID {}\nOutput:\n"
    lines = [
        codex("session_meta", id="s1"),
        *codex_runs("a", running.format(7), cmd="make"),
        codex("event_msg", type="exec_command_end", call_id="a", exit_code=2),
        *codex_runs("b", "Chunk ID: 2\nProcess exited with code 2\nOutput:\n", "write_stdin", session_id=7),
        *codex_runs("c", running.format(8), cmd="make test"),
        codex("event_msg", type="exec_command_end", call_id="c", exit_code=1, aggregated_output="no tests"),
    ]
    messages = one(Lines(lines)).messages
    assert [command_of(call) for call in messages[::2]] == ["make", "make", "make test"]
    assert [(m.pending, m.failed) for m in messages[1::2]] == [(True, False), (False, True), (False, True)]


def test_a_codex_fork_is_one_run_with_its_own_id():
    fork = one(Lines([codex("session_meta", id="s2", forked_from_id="s1"), *SAMPLES["codex"]]))
    assert first_request(fork) == TASK and fork.run_id != one(SAMPLES["codex"]).run_id


def test_gemini_replays_rewinds_and_keeps_what_a_compaction_drops():
    summary = {"id": "3", "type": "user", "content": "<state_snapshot>So far.</state_snapshot>"}
    for change in ({"$rewindTo": "2"}, {"$set": {"messages": GEMINI[:1]}}):
        run = one(Lines([GEMINI_HEADER, *GEMINI, change]))
        assert [message.role for message in run.abandoned] == ["tool_call", "tool_result"]
        assert {message.id for message in run.messages} == {"1"} and run.input_tokens == 100
    run = one(Lines([GEMINI_HEADER, *GEMINI, {"$set": {"messages": [summary]}}]))
    assert first_request(run) == TASK and run.messages[-1].summary and not run.abandoned


def test_a_message_list_follows_parent_ids():
    entries = [
        user(TASK, id="a"),
        assistant("One", id="b", parent_id="a"),
        assistant("Two", id="c", parent_id="a"),
    ]
    assert spoken(one(entries)) == [TASK, "Two"]


def test_swe_agent_edits_the_open_file():
    actions = ['open "src/a b.py" 10', "edit 1:1\nit's\nend_of_edit", "str_replace_editor view /b.py"]
    run = one({"trajectory": [{"action": action} for action in actions], "history": []})
    calls = [message for message in run.messages if message.role == "tool_call"]
    assert [paths_of(call) for call in calls] == [["src/a b.py"], ["src/a b.py"], ["/b.py"]]
    assert [step.edited_paths for step in run.steps] == [[], ["src/a b.py"], []]


def test_plain_text():
    run = one("# Chat\n\n**User:** Fix\nthis:\n```\nAI: no\n```\n[10:02] assistant: Done.\nTool: Error: no")
    assert spoken(run) == ["Fix\nthis:\n```\nAI: no\n```", "Done."]
    assert run.messages[-1].failed


def places(value):
    if isinstance(value, dict | list):
        for key, each in value.items() if isinstance(value, dict) else enumerate(value):
            yield value, key
            yield from places(each)


def survives(data):
    try:
        runs = parse_transcripts(data, "run")
    except RbankError as error:
        assert str(error).startswith("run: ")
        return
    for run in runs or ():
        json.dumps(episode_of(run), ensure_ascii=False, allow_nan=False).encode()
        assert sum(len(request.messages) for request in split_requests(run)) == len(run.messages)
        for message in run.messages:
            assert all(
                type(text) is str for text in (message.text, message.id, message.tool, message.call_id)
            )
        for step in run.steps:
            assert all(type(text) is str for text in (step.name, *step.paths, *step.edited_paths))


@pytest.mark.parametrize("name", SAMPLES)
def test_any_field_may_have_any_type(name):
    sample = type(SAMPLES[name])(json.loads(json.dumps(SAMPLES[name])))
    for holder, key in list(places(sample)):
        right = holder[key]
        for wrong in (None, True, -3, float("nan"), 10**30, "", "x", [], [[1]], [{}], {}, {"a": [1]}):
            holder[key] = wrong
            survives(saved(sample))
        holder[key] = right


@seeded
@given(st.sampled_from([*SAMPLES.values(), "User: a\nAssistant: b"]), st.floats(0, 1), st.binary(max_size=6))
def test_damaged_bytes_give_a_run_or_an_error(sample, where, junk):
    data = saved(sample)
    cut = int(len(data) * where)
    survives(data[:cut] + junk + data[cut + 3 :])
    survives(data[:cut])
