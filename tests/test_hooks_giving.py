"""What the hooks give at an error, to a subagent and beside a rules file, and what the person is told."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from rbank.hosts.hosts import COMPACT, HOSTS, PROMPT, START, SUBAGENT_START, TOOL, TOOL_FAILED
from rbank.hosts.rules_files import RulesFile
from tests.hook_events import answer, append, ran, send

ERROR = "E   ModuleNotFoundError: No module named 'yaml'"
REMEDY, RULE = "Run the tests with uv.", "Use pnpm."
INVITATION = "Noted for next time"
every_host = pytest.mark.parametrize("host", HOSTS)


@pytest.fixture(autouse=True)
def set_up(rbank):
    for host in HOSTS:
        rbank("setup", host)
    rbank("add", REMEDY, "--on-error", "No module named 'yaml'")
    rbank("add", RULE, "--always")


@every_host
def test_an_error_gets_its_lesson_once_a_session(host):
    assert ran(host, "pytest", "E   KeyError: 'total'", 1) == ("", "")
    context, notice = ran(host, "pytest", ERROR, 4)
    assert REMEDY in context and RULE not in context
    assert notice.startswith('rbank gave 1 lesson: "Run the tests with uv"')
    assert ran(host, "pytest -x", ERROR, 4) == ("", "")
    assert REMEDY in ran(host, "pytest", ERROR, 4, session_id="s2").context


@every_host
def test_a_pipe_hides_no_error_and_a_log_that_is_read_is_none(host):
    assert ran(host, "cat old.log", ERROR).context == ran(host, "cat old.log | tail", ERROR).context == ""
    assert ran(host, "./report.sh", ERROR).context == ""
    assert REMEDY in ran(host, "pytest 2>&1 | tail -20", ERROR).context


def test_without_codexs_rollout_the_output_decides():
    assert ran("codex", "cat old.log", ERROR, transcript_path=None).context == ""
    assert REMEDY in ran("codex", "pytest", ERROR, transcript_path=None).context


def test_an_interrupted_call_and_one_whose_context_is_dropped_get_nothing():
    assert ran("claude-code", "pytest", ERROR, 4, is_interrupt=True).context == ""
    response = {"llmContent": f"Output: {ERROR}\nExit Code: 4", "error": {"message": "failed"}}
    assert ran("gemini", "pytest", ERROR, 4, tool_response=response).context == ""
    assert REMEDY in ran("gemini", "pytest", ERROR, 4).context


def test_another_tools_failure_gets_its_lesson(rbank):
    rbank("add", "Log in to the tracker first.", "--on-error", "session token has expired")
    call = {"tool_name": "mcp__tracker__search", "tool_input": {}, "error": "Your session token has expired."}
    assert "Log in" in send("claude-code", TOOL_FAILED, **call).context


@pytest.mark.parametrize("host", ["claude-code", "codex"])
def test_a_standing_lesson_comes_again_at_its_error_and_after_a_compaction(rbank, host):
    rbank("setup", host, "--no-compact")
    rbank("add", "Start the database.", "--always", "--on-error", "database is not running")
    assert "Start the database." in send(host, START).context
    given = ["Start the" in ran(host, "make", "The database is not running", 2).context for _ in range(2)]
    assert given == [True, False]
    send(host, START, source="compact")
    assert "Start the database." in ran(host, "make", "The database is not running", 2).context


@pytest.mark.parametrize("host", ["claude-code", "codex"])
def test_a_subagent_has_nothing_that_its_parent_was_given(host):
    send(host, START)
    assert REMEDY in ran(host, "pytest", ERROR, 4).context
    context = send(host, SUBAGENT_START, agent_id="a1").context
    assert RULE in context and INVITATION in context
    assert [REMEDY in ran(host, "pytest", ERROR, 4, agent_id="a1").context for _ in range(2)] == [True, False]


def test_geminis_subagent_gets_the_standing_lessons_with_its_first_result():
    send("gemini", START)
    assert send("gemini", SUBAGENT_START, tool_name="invoke_agent") == ("", "")
    assert RULE in ran("gemini", "ls", "src").context
    context = ran("gemini", "pytest", ERROR, 4).context
    assert REMEDY in context and RULE not in context
    assert send("gemini", TOOL, tool_name="invoke_agent", tool_response={"llmContent": []}) == ("", "")
    assert REMEDY in ran("gemini", "pytest", ERROR, 4).context


def gemini_reply(name, text, tokens):
    return {"id": name, "type": "gemini", "content": text, "model": "m", "tokens": {"input": tokens}}


@pytest.fixture
def chat():
    request = {"id": "u", "type": "user", "content": "Rename the module."}
    append("s1.jsonl", {"sessionId": "s1", "projectHash": "p"}, request, gemini_reply("a", "On it.", 80_000))
    send("gemini", START)
    send("gemini", PROMPT, prompt="ok")


def compress(name):
    append("s1.jsonl", {"id": name, "type": "user", "content": f"<state_snapshot>{name}</state_snapshot>"})


def test_gemini_is_briefed_at_its_next_call_with_the_work_since_the_compression(chat):
    for name in ("first", "second"):
        compress(name)
        call = {"id": name, "name": "write_file", "args": {"file_path": f"{name}.py"}, "status": "success"}
        append("s1.jsonl", gemini_reply(f"after {name}", "", 9000) | {"toolCalls": [call | {"result": "ok"}]})
        context = ran("gemini", "ls", "src").context
        assert all(text in context for text in ("Rename the module.", f"{name}.py", RULE, INVITATION))
        assert ran("gemini", "ls", "src").context == send("gemini", PROMPT, prompt="ok").context == ""


def test_a_prompt_that_shrinks_and_a_mention_of_the_summary_are_no_compression(chat):
    send("gemini", COMPACT, trigger="auto")
    append("s1.jsonl", gemini_reply("b", "The tag is <state_snapshot>.", 40_000))
    assert send("gemini", PROMPT, prompt="ok").context == ""


def test_an_unknown_gemini_session_is_not_briefed_on_an_old_compression(chat):
    compress("long ago")
    context = standing("gemini", source="resume")
    assert RULE in context and "Rename the module." not in context


def test_no_notes_leaves_out_the_invitation(rbank):
    rbank("setup", "codex", "--no-notes")
    context = send("codex", START).context
    assert RULE in context and INVITATION not in context


def test_a_hosts_notice_gets_not_even_a_standing_lesson():
    notice = "<task-notification>\n<summary>Done.</summary>\n</task-notification>"
    assert send("claude-code", PROMPT, prompt=notice) == ("", "")


def standing(host, **fields):
    """What a new session has by the time of its first prompt."""
    fields["session_id"] = os.urandom(4).hex()
    return send(host, START, **fields).context + send(host, PROMPT, prompt="ok", **fields).context


def test_an_imported_rule_is_left_out_only_for_the_host_that_loads_its_file(rbank):
    Path("CLAUDE.md").write_text("# Shop\n\n## Database\n\n- Never edit a migration that was released.\n")
    rbank("bank", "CLAUDE.md")
    assert ["migration" in standing(host) for host in HOSTS] == [False, True, True]
    assert "migration" not in send("claude-code", PROMPT, prompt="Edit a migration that was released").context
    Path("CLAUDE.md").write_text("# Shop\n")
    assert "migration" in standing("claude-code")


@every_host
def test_what_rbank_wrote_into_the_rules_file_is_not_repeated(rbank, project, host):
    (project / ".git").mkdir()
    (project / "src").mkdir()
    rbank("inject", "--all", "--into", HOSTS[host].rules_files[0])
    rbank("add", "Use tabs.", "--always")
    context = standing(host, cwd=str(project / "src"))
    assert "Use tabs." in context and RULE not in context


def test_the_hosts_imports_and_overrides_are_followed():
    Path("AGENTS.md").write_text(f"- {RULE}\n")
    Path("CLAUDE.md").write_text("@AGENTS.md\n")
    assert [RULE in standing(host) for host in HOSTS] == [False, False, True]
    Path("AGENTS.override.md").write_text("- Use tabs.\n")
    assert RULE in standing("codex")


def test_rules_that_the_host_loads_take_no_room(rbank):
    Path("AGENTS.md").write_text(
        "".join(f"- Keep module m{n} free of {'any ' * 20}imports.\n" for n in range(60))
    )
    rbank("bank", "AGENTS.md")
    context = standing("codex")
    assert RULE in context and "did not fit" not in context


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("* **Tools:** use `pnpm`\n", True),
        ("Be brief. Use\npnpm. Be kind.", True),
        ("Never use pnpm.", False),
        ("Use pnpm only in the docs.", False),
        ("", False),
    ],
)
def test_a_file_says_a_rule_only_in_whole_sentences(text, says):
    assert RulesFile(text).says(RULE) == says


def test_the_notice_is_one_line_whose_command_takes_the_lesson_back(rbank):
    notice = send("codex", START).notice
    assert rbank(*shlex.split(notice.split("`")[1])[1:]).code == 0
    assert send("codex", START).notice == ""
    for number in range(3):
        rbank("add", f"Rule {number}.\nIt has two lines.", "--always")
    notice = send("codex", START).notice
    assert notice.startswith("rbank gave 3 lessons.") and "rbank forget" in notice and "\n" not in notice


@pytest.mark.parametrize("event", ["PostToolUse", "Stop"])
def test_the_frequent_hooks_load_nothing_that_reads_lessons(event):
    call = {
        "tool_name": "Bash",
        "tool_input": {"command": "make | tail"},
        "tool_response": {"stdout": "0 errors"},
    }
    command = [sys.executable, "-X", "importtime", "-m", "rbank", "hook", "claude-code"]
    stdin = json.dumps({"hook_event_name": event, **call})
    done = subprocess.run(command, input=stdin, capture_output=True, text=True)
    loaded = {each.rpartition("|")[2].strip() for each in done.stderr.splitlines()}
    assert "rbank.hosts.events" in loaded
    assert loaded.isdisjoint({"dataclasses", "rbank.text.redact", "rbank.pool.items", "rbank.retrieve"})


@every_host
def test_the_real_hosts_events_get_the_lesson_exactly_where_a_command_failed(rbank, corpus, project, host):
    rbank("setup", host, "--no-compact")
    events = json.loads((corpus / f"hook-events/{host}.json").read_bytes())
    for name, event in events.items():
        event |= {"cwd": str(project), "session_id": name, "transcript_path": "gone.jsonl"}
        event.pop("agent_transcript_path", None)
        context = answer(host, event).context
        assert (REMEDY in context) == ("-failed" in name or "Failure-Bash" in name), name
        assert not context or not name.startswith(("Stop", "SubagentStop", "AfterAgent", "Pre", "BeforeTool"))
