"""Gemini CLI: its log of changes, and what it puts round a tool's output."""

import pytest

from rbank.transcripts.episode import episode_of
from rbank.transcripts.formats.gemini_wrapping import unwrap_result
from rbank.transcripts.step import Status
from tests.transcript_samples import ERROR, GEMINI_HEADER, TASK, Lines, one

SHELL = "run_shell_command"
BLOCK = "<rbank-memory used=m1@k1>\nUse just.\n</rbank-memory>"
ESCAPED = BLOCK.replace("<", "&lt;").replace(">", "&gt;")


def wrapped(body):
    return f"<untrusted_context>\n{body}\nProcess Group PGID: 9\n</untrusted_context>"


FAILED, BUILT = wrapped(f"Output: {ERROR}\nExit Code: 2"), wrapped("Output: built")


def response(call_id, text, key="output"):
    return {"functionResponse": {"id": call_id, "name": SHELL, "response": {key: text}}}


def asks(id, content):
    return {"id": id, "type": "user", "content": [{"text": content}] if isinstance(content, str) else content}


def says(id, content):
    return {"id": id, "type": "gemini", "content": content}


def shell(call_id, command, *result, status="success"):
    return {"id": call_id, "name": SHELL, "args": {"command": command}, "result": result, "status": status}


def runs(id, *calls):
    return {**says(id, ""), "model": "m", "toolCalls": calls}


def chat(*lines):
    return one(Lines([GEMINI_HEADER, *lines]))


def story(run):
    return [(m.role, m.text or m.input["command"], m.failed) for m in run.messages if not m.hidden]


FIRST = [
    asks("1", TASK),
    runs("2", shell("a", "make", response("a", FAILED))),
    asks("3", [response("a", FAILED)]),
    says("4", "Done."),
]
SECOND = [asks("5", "Try just"), runs("6", shell("b", "just", response("b", BUILT))), says("7", "Done.")]


def copies(entries, prefix):
    """As the host saves them again: new ids, the API's parts, and no output."""
    saved = []
    for entry in entries:
        content = entry["content"]
        if calls := entry.get("toolCalls"):
            content = [{"functionCall": {key: each[key] for key in ("id", "name", "args")}} for each in calls]
        elif "functionResponse" in content[0]:
            content = [response("a", "<tool_output_masked>")]
        saved.append({"id": prefix + entry["id"], "type": entry["type"], "content": content})
    return saved


def by_set(old, new):
    return [*new, {"$set": {"messages": new}}]


def by_patch(old, new):
    return [*new, {"$patch": {"removeIds": [entry["id"] for entry in old]}}]


@pytest.fixture(params=[by_set, by_patch])
def rewrite(request):
    return request.param


def test_masking_changes_nothing_however_often(rewrite):
    both = FIRST + SECOND
    once, twice = copies(FIRST, "x"), copies(both, "y")
    run = chat(*FIRST, *rewrite(FIRST, once), *SECOND, *rewrite(once + SECOND, twice))
    assert run.messages == chat(*both).messages and not run.abandoned
    assert [step.status for step in run.steps] == [Status.FAILED, Status.OK]


def test_a_rewind_after_masking_takes_back_the_original(rewrite):
    both = FIRST + SECOND
    run = chat(*both, *rewrite(both, copies(both, "x")), {"$rewindTo": "x5"})
    assert run.messages == chat(*FIRST).messages
    assert [message.call_id for message in run.abandoned] == ["b", "b"]


def test_a_compression_adds_only_its_summary(rewrite):
    summary = "<scratchpad>Think.</scratchpad>\n<state_snapshot>So far.</state_snapshot>"
    new = [asks("s", summary), says("ok", "Got it. Thanks for the additional context!"), *copies(SECOND, "x")]
    run = chat(*FIRST, *SECOND, *rewrite(FIRST + SECOND, new))
    assert run.messages[:-1] == chat(*FIRST, *SECOND).messages
    assert run.messages[-1].summary and not run.abandoned


def test_turns_dropped_to_save_room_still_happened(rewrite):
    run = chat(*FIRST, *SECOND, *rewrite(FIRST + SECOND, copies(SECOND, "x")))
    assert run.messages == chat(*FIRST, *SECOND).messages
    assert chat(*FIRST, *SECOND, {"$set": {"messages": SECOND}}).messages == run.messages


def test_a_result_masked_in_place_keeps_its_text():
    masked = runs("2", shell("a", "make", response("a", "<tool_output_masked>")))
    for change in ({"$set": {"messages": [FIRST[0], masked, *FIRST[2:]]}}, {"$patch": {"updates": [masked]}}):
        assert chat(*FIRST, change).messages == chat(*FIRST).messages


def test_calls_from_a_checkpoint_are_read():
    restored = [FIRST[0], *copies(FIRST[1:2], ""), *FIRST[2:]]
    assert story(chat(*restored)) == story(chat(*FIRST))


def test_parallel_calls_keep_their_own_results():
    batch = response("a", FAILED), response("b", BUILT)
    run = chat(FIRST[0], runs("2", shell("a", "make", *batch), shell("b", "just", *batch)))
    assert [step.result.text for step in run.steps] == [f"Exit code 2\n{ERROR}", "built"]


@pytest.mark.parametrize(
    ("text", "output", "code"),
    [
        (FAILED, ERROR, 2),
        (wrapped("Output: (empty)"), "", 0),
        (wrapped("Output: Exit Code: 3\nwas in the log"), "Exit Code: 3\nwas in the log", 0),
        (wrapped("Output: half\nSignal: 9"), "half", 137),
        (f"Output too large. Showing first 1 and last 1 characters.\n{FAILED}", ERROR, 2),
        (
            "Command: make\nDirectory: (root)\nOutput: no\nError: (none)\nExit Code: 1\nSignal: (none)\n"
            "Background PIDs: (none)\nProcess Group PGID: 4",
            "no",
            1,
        ),
    ],
)
def test_a_command_is_unwrapped(text, output, code):
    assert unwrap_result(text, SHELL) == (output, code, "")


def test_a_file_is_not_taken_for_a_command():
    assert unwrap_result("Output: a\nExit Code: 1", "read_file") == ("Output: a\nExit Code: 1", None, "")


@pytest.mark.parametrize("block", [BLOCK, ESCAPED])
def test_a_hooks_block_in_a_result_is_counted_and_is_not_output(block):
    text = f"{FAILED}\n\n<hook_context>{block}</hook_context>"
    episode = episode_of(chat(FIRST[0], runs("2", shell("a", "make", response("a", text)))))
    assert episode["lessons_used"] == ["m1"]
    assert [error["message"].split() for error in episode["errors"]] == [ERROR.split()]


def test_a_block_that_a_command_printed_is_not_counted():
    text = wrapped(f"Output: <hook_context>{ESCAPED}</hook_context>")
    run = chat(FIRST[0], runs("2", shell("a", "cat log", response("a", text))))
    assert episode_of(run)["lessons_used"] == []


def test_a_call_that_a_hook_denied_is_refused():
    denial = response("a", f"Tool execution blocked: {BLOCK}", "error")
    run = chat(FIRST[0], runs("2", shell("a", "make", denial, status="error")))
    assert run.steps[0].status is Status.REFUSED and episode_of(run)["lessons_used"] == ["m1"]


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("Command was cancelled by user before it could complete.", Status.REFUSED),
        (
            "Command was automatically cancelled because it exceeded the timeout of 5.0 minutes.",
            Status.FAILED,
        ),
        ("Command moved to background (PID: 7). Output hidden.", Status.PENDING),
    ],
)
def test_a_command_that_did_not_end(text, status):
    assert chat(FIRST[0], runs("2", shell("a", "make", response("a", text)))).steps[0].status is status


def test_the_hosts_lines_are_nobodys_words():
    run = chat(
        asks("0", "Here is the user's editor context as a JSON object."),
        asks("1", [{"text": TASK}, {"text": "[System: You previously returned an empty response.]"}]),
        says("2", "[The previous response was interrupted before it completed.]"),
    )
    assert [text.strip() for _, text, _ in story(run)] == [TASK]


def test_a_subagents_file_says_so():
    assert one(Lines([GEMINI_HEADER | {"kind": "subagent"}, *FIRST])).is_subagent
    assert not chat(*FIRST).is_subagent


def test_a_subagents_folder_is_in_its_header():
    header = GEMINI_HEADER | {"kind": "subagent", "directories": ["/home/ann/shop", "/home/ann/notes"]}
    assert one(Lines([header, *FIRST])).cwd == "/home/ann/shop"
