"""Codex: scripts in code mode, what the host files as the user's, and forks."""

import json

import pytest

from rbank.transcripts.episode import episode_of
from rbank.transcripts.read import read_transcripts
from rbank.transcripts.requests import first_request
from rbank.transcripts.step import Status
from rbank.transcripts.user_turns import user_turns
from tests.transcript_samples import (
    ERROR,
    START,
    TASK,
    Lines,
    codex,
    codex_runs,
    codex_says,
    one,
    parse,
    saved,
)

OK, FAILED, REFUSED, PENDING = Status.OK, Status.FAILED, Status.REFUSED, Status.PENDING
BLOCK = "<rbank-memory used=m1@k1>\nUse just.\n</rbank-memory>"


def rollout(*lines):
    return one(Lines([codex("session_meta", id="s1"), codex_says("user", TASK), *lines]))


def shell(*commands):
    return "\n".join(f"text(await tools.exec_command({{cmd: {json.dumps(each)}}}));" for each in commands)


def script(id, source, *items, printed="", state="completed"):
    header = f"Script {state}\nWall time 0.3 seconds\nOutput:\n"
    output = [{"type": "input_text", "text": text} for text in (header, printed)]
    return [
        codex("response_item", type="custom_tool_call", name="exec", call_id=id, input=source),
        *items,
        codex("response_item", type="custom_tool_call_output", call_id=id, output=output),
    ]


def item(kind, id, **fields):
    return codex("event_msg", type="item_completed", item={"type": kind, "id": id, **fields})


def ran(command, code, output="", **more):
    fields = {"id": f"exec-{command}", "status": "failed" if code else "completed", **more}
    words = ["/bin/zsh", "-lc", command]
    return item("CommandExecution", command=words, exit_code=code, aggregated_output=output, **fields)


def outcomes(run):
    return [(step.command.text if step.command else step.tool, step.status) for step in run.steps]


def test_a_script_gives_way_to_its_commands():
    run = rollout(*script("a", shell("make", "ls"), ran("make", 2, ERROR), ran("ls", 0, "src")))
    assert outcomes(run) == [("make", FAILED), ("ls", OK)]
    assert episode_of(run)["actions"] == ["exec_command"] * 2
    assert not run.steps[1].follows(run.steps[0])


def test_a_command_is_known_before_its_script_returns():
    (step,) = rollout(*script("a", shell("make"), ran("make", 2, ERROR))[:-1]).steps
    assert (step.call.call_id, step.status) == ("exec-make", FAILED)


@pytest.mark.parametrize(
    ("printed", "status"),
    [
        (json.dumps({"wall_time_seconds": 1, "exit_code": 2, "output": "no"}), FAILED),
        (json.dumps({"wall_time_seconds": 1, "exit_code": 0, "output": "Error: in a log"}), OK),
        (json.dumps({"wall_time_seconds": 1, "session_id": 7, "output": ""}), PENDING),
        ("zsh: command not found: make", FAILED),
        ("built", OK),
    ],
)
def test_without_items_a_script_is_judged_by_what_it_printed(printed, status):
    run = rollout(*script("a", shell("make"), printed=printed))
    assert outcomes(run) == [("make", status)]
    assert "Script" not in run.steps[0].result.text and "wall_time" not in run.steps[0].result.text


def test_patches_and_mcp_calls_in_a_script():
    changes = {"/p/a.py": {"type": "update", "unified_diff": "-a\n+b"}, "/p/b.py": {"type": "add"}}
    answer = {"content": [{"type": "text", "text": BLOCK}]}
    patch = item("FileChange", "p", changes=changes, status="completed")
    recall = item("McpToolCall", "m", server="rbank", tool="retrieve", status="completed", result=answer)
    run = rollout(*script("a", "await work();", patch, recall))
    assert outcomes(run) == [("apply_patch", OK), ("mcp__rbank__retrieve", OK)]
    assert run.steps[0].edited_paths == ["/p/a.py", "/p/b.py"]
    assert episode_of(run)["lessons_used"] == ["m1"]


def test_a_script_that_calls_one_other_tool_has_its_name():
    patch = r'await tools.apply_patch("*** Begin Patch\n*** Update File: a.py\n*** End Patch")'
    run = rollout(
        *script("a", patch, state="failed", printed="Script error:\napply_patch verification failed: a.py"),
        *script("b", "text(await tools.mcp__rbank__retrieve({}))", printed=BLOCK),
    )
    assert outcomes(run) == [("apply_patch", FAILED), ("mcp__rbank__retrieve", OK)]
    assert run.steps[0].edited_paths == ["a.py"] and episode_of(run)["lessons_used"] == ["m1"]


def test_a_scripts_own_error_is_not_laid_on_a_command_that_ran():
    error = "Script error:\nTypeError: r.lines is not a function"
    run = rollout(*script("a", shell("ls"), ran("ls", 0), state="failed", printed=error))
    assert outcomes(run) == [("ls", OK), ("exec", FAILED)]


def test_a_declined_command_is_refused_once():
    error = 'Script error:\nexec_command failed for `make`: Rejected("rejected by user")'
    for items in ([ran("make", -1, status="declined")], []):
        run = rollout(*script("a", shell("make"), *items, state="failed", printed=error))
        assert outcomes(run) == [("make", REFUSED)]


def test_a_call_that_a_hook_denied_is_refused():
    denial = f"Command blocked by PreToolUse hook: {BLOCK}. Command: make"
    in_script = script(
        "a", shell("ls", "make"), ran("ls", 0), state="failed", printed=f"Script error:\n{denial}"
    )
    for lines in (codex_runs("a", denial, cmd="make"), in_script):
        run = rollout(*lines)
        assert outcomes(run)[-1] == ("make", REFUSED)
        episode = episode_of(run)
        assert (episode["errors"], episode["lessons_used"]) == ([], ["m1"])


@pytest.mark.parametrize("id", ["a", "other"])
def test_a_command_that_was_never_polled_ends_in_its_item(id):
    started = codex_runs("a", "Chunk ID: 1\nProcess running with session ID 7\nOutput:\n", cmd="make")
    assert outcomes(rollout(*started, ran("make", 2, ERROR, id=id, process_id="7"))) == [("make", FAILED)]


def test_a_command_that_outlasts_its_script():
    started, ended = script("a", shell("make"), printed="compiling"), ran("make", 2, ERROR)
    assert outcomes(rollout(*started, ended)) == [("make", FAILED)]
    during_another = script("b", shell("ls"), ended, ran("ls", 0))
    assert outcomes(rollout(*started, *during_another)) == [("make", FAILED), ("ls", OK)]
    poll = script("b", "text(await tools.write_stdin({session_id: 7}))", ended, printed=ERROR)
    assert outcomes(rollout(*started, *poll)) == [("make", PENDING), ("make", FAILED)]


def test_a_script_that_is_waited_for():
    started = script("a", shell("make"), state="running with cell ID 3")
    wait = codex_runs("b", f"Script completed\nWall time 1 seconds\nOutput:\n{ERROR}", "wait", cell_id="3")
    for items in ([], [ran("make", 2, ERROR)]):
        run = rollout(*started, wait[0], *items, wait[1])
        assert outcomes(run) == [("make", PENDING), ("make", FAILED)]


def test_a_command_that_the_user_ran_is_no_step():
    run = rollout(*script("a", shell("ls"), ran("ls", 0)), ran("make", 2, source="user_shell"))
    assert outcomes(run) == [("ls", OK)]


def test_a_rolled_back_script_is_abandoned():
    undo = codex("event_msg", type="thread_rolled_back", num_turns=1)
    run = rollout(codex_says("user", "Clean up"), *script("a", shell("ls"), ran("ls", 0)), undo)
    assert not run.steps and episode_of(run)["actions"] == ["exec_command"]


@pytest.mark.parametrize(
    ("text", "typed"),
    [
        ('<codex_internal_context source="goal">\nNever stop early.\n</codex_internal_context>', []),
        ("<goal_context>\nNever stop early.\n</goal_context>", []),
        (
            '<codex_internal_context source="user_goal">\nUser set the goal: "Ship it"\n'
            "</codex_internal_context>",
            ["Ship it"],
        ),
        ("# Files mentioned by the user:\n\n## a.png: /a.png\n\n## My request:\nShip it\n", ["Ship it"]),
        ("# Context from my IDE setup:\n\n## My request for Codex:\nShip it", ["Ship it"]),
        ("<in-app-browser-context>\nA page\n</in-app-browser-context>\n## My request:\nShip it", ["Ship it"]),
    ],
)
def test_the_hosts_words_are_not_the_users(text, typed):
    assert [turn.text for turn in user_turns(rollout(codex_says("user", text)))] == [TASK, *typed]


def timed_id(millisecond):
    return f"01990000-{millisecond:04x}-7000-8000-000000000000"


def tokens(so_far, last=None):
    info = {
        "total_token_usage": {"input_tokens": so_far},
        "last_token_usage": last and {"input_tokens": last},
    }
    return codex("event_msg", type="token_count", info=info)


def turn(prompt, command, so_far, millisecond=None):
    began = [codex("event_msg", type="task_started", turn_id=timed_id(millisecond))] if millisecond else []
    return [*began, codex_says("user", prompt), *codex_runs(command, "done", cmd=command), tokens(so_far)]


def mail(sender, to, text):
    envelope = f"Message Type: NEW_TASK\nTask name: {to}\nSender: {sender}\nPayload:\n{text}"
    content = [{"type": "input_text", "text": envelope}]
    return codex("response_item", type="agent_message", author=sender, recipient=to, content=content)


PARENT = [
    codex("session_meta", id=timed_id(1)),
    *turn(TASK, "make", 100, 2),
    *turn("Test it", "pytest", 300, 3),
]
OWN = turn("Try just", "just", 350, 6)


def fork_header(**more):
    return codex("session_meta", id=timed_id(5), forked_from_id=timed_id(1), **more)


def test_a_fork_keeps_the_conversation_and_counts_only_its_own_work():
    parent, fork = parse(Lines([*PARENT, fork_header(), *PARENT, *OWN]))
    assert (parent.input_tokens, fork.input_tokens) == (300, 50)
    assert outcomes(fork) == [("just", OK)] and not fork.is_subagent
    assert [turn.text for turn in user_turns(fork)] == [TASK, "Test it", "Try just"]
    assert [run.input_tokens for run in parse(Lines([fork_header(), *PARENT, *OWN, *PARENT]))] == [50, 300]


def test_a_forks_briefing_tells_of_its_parents_commands(rbank):
    fork = rbank("distill", stdin=saved(Lines([fork_header(), *PARENT, *OWN])).decode())
    unforked = rbank("distill", stdin=saved(Lines([*PARENT, *OWN])).decode())
    assert "`pytest`" in fork.out and fork.out == unforked.out


def test_a_rule_is_learned_from_the_parent_and_not_again_from_its_fork(rbank, tmp_path):
    parent = [*PARENT, *turn("Always use just in this repo, never make.", "just", 320, 4)]
    learned = []
    for lines in (parent, [fork_header(), *parent, *OWN]):
        (tmp_path / "rollout.jsonl").write_bytes(saved(Lines(lines)))
        found = rbank("extract", tmp_path / "rollout.jsonl").out.splitlines()
        learned.append(sum(len(json.loads(line)["items"]) for line in found))
    assert learned == [1, 0]


def test_a_fork_without_turn_ids_begins_at_the_first_later_prompt():
    replay = [fork_header(), PARENT[0], *turn(TASK, "make", 100), *turn("Test it", "pytest", 300)]
    fork = one(Lines([*(line | {"timestamp": START} for line in replay), *turn("Try just", "just", 350)]))
    assert outcomes(fork) == [("just", OK)] and fork.input_tokens == 50


def test_a_subagent_has_its_own_task():
    by_turns = [fork_header(source={"subagent": {"thread_spawn": {}}}), *PARENT, *OWN]
    header = codex("session_meta", id="s2", subagent_history_start_ordinal=len(PARENT))
    lines = [header, *PARENT[1:], mail("/root", "/root/try", "Try just"), *OWN[2:]]
    by_ordinals = [line | {"ordinal": ordinal} for ordinal, line in enumerate(lines)]
    for run in (one(Lines(by_turns)), one(Lines(by_ordinals))):
        assert run.is_subagent and first_request(run) == "Try just"
        assert outcomes(run) == [("just", OK)] and run.input_tokens == 50


def test_a_subagents_report_is_not_typed():
    run = rollout(mail("/root/try", "/root", "Never use make."))
    assert [turn.text for turn in user_turns(run)] == [TASK]


def test_a_rollout_that_continues_another_file(tmp_path):
    earlier, later = (tmp_path / "sessions/2026/12" / day for day in ("01", "02"))
    earlier.mkdir(parents=True)
    later.mkdir()
    base = {"thread_id": timed_id(1), "end_byte_offset": len(saved(Lines(PARENT[:6])))}
    path = later / f"rollout-{timed_id(5)}.jsonl"
    path.write_bytes(
        saved(Lines([fork_header(history_base=base), *turn("yes", "just", 0)[:-1], tokens(150, 50)]))
    )
    (alone,) = read_transcripts(str(path))
    assert first_request(alone) == "" and "not found" in alone.warnings[0]
    (earlier / f"rollout-2026-{timed_id(1)}.jsonl").write_bytes(saved(Lines(PARENT)))
    (run,) = read_transcripts(str(path))
    assert [turn.text for turn in user_turns(run)] == [TASK, "yes"] and not run.warnings
    assert outcomes(run) == [("just", OK)]
    assert (run.run_id, run.input_tokens) == (alone.run_id, alone.input_tokens) == (run.run_id, 50)
