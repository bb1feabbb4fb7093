"""A briefing tells of a run what its steps and the user's turns do."""

import pytest

from rbank.distill.briefing import compact, distill
from rbank.extract.excerpt import excerpt_of, fit
from rbank.transcripts.message import Message
from rbank.transcripts.requests import split_requests
from rbank.transcripts.transcript import Transcript
from tests import made_up_runs

FAILED = "FAILED tests/test_a.py::test_b - assert 1 == 2\n1 failed in 0.1s"


def user(text, **more):
    return [Message("user", text, **more)]


def agent(text):
    return [Message("assistant", text)]


def call(tool, output="", failed=False, **arguments):
    return [Message("tool_call", tool=tool, input=arguments), Message("tool_result", output, failed=failed)]


def run_of(*groups, **fields):
    messages = [message for group in groups for message in group]
    for number, message in enumerate(messages, 1):
        message.id = str(number)
    return Transcript("claude-code", "run", messages, **fields)


def failed_approaches(*groups):
    return distill(run_of(user("Mend the tests."), *groups)).memory.add["failed_approaches"]


def test_a_failure_behind_a_pipe_is_briefed_and_remembered():
    run = run_of(
        user("Mend the tests."),
        call("Bash", FAILED, failed=True, command="pytest tests/test_a.py -x --no-header"),
        call("Bash", FAILED, command="pytest 2>&1 | tail -20"),
    )
    briefing = distill(run)
    assert "`pytest 2>&1 | tail -20` → failed: FAILED tests/test_a.py" in briefing.text
    assert "a later run worked" not in briefing.text
    assert len(briefing.memory.add["failed_approaches"]) == 2


def test_a_model_is_told_of_a_failure_behind_a_pipe():
    run = run_of(user("Mend the tests."), call("Bash", FAILED, command="pytest 2>&1 | tail -20"))
    assert "[result of a tool, failed]" in fit(excerpt_of(run, split_requests(run), 5000), 5000)


@pytest.mark.parametrize(
    ("failing", "passing", "is_mended"),
    [
        ("pytest tests/test_a.py::test_b", "pytest -q tests/ | tail", True),
        ("go test ./api", "go test ./...", True),
        ("pytest tests/test_abc.py", "pytest tests/test_z.py", False),
        ("pytest", "pytest -k other", False),
        ("npm run lint && npm test", "npm test", False),
    ],
)
def test_a_failed_check_is_mended_only_by_one_that_takes_it_in(failing, passing, is_mended):
    found = failed_approaches(
        call("Bash", FAILED, failed=True, command=failing), call("Bash", "2 passed", command=passing)
    )
    assert len(found) == (0 if is_mended else 1)


def test_a_search_that_found_nothing_is_no_failed_approach():
    assert failed_approaches(call("Bash", "Exit code 1", failed=True, command="grep -r legacy src")) == []


def test_an_edit_behind_a_wrapper_is_listed():
    run = run_of(user("Rename it."), call("Bash", command="timeout 10 sed -i s/a/b/ app.py"))
    assert distill(run).paths == ["app.py"]


def test_a_tool_that_changes_a_plan_keeps_no_list():
    run = run_of(user("Upgrade me."), call("change_plan", "done", steps=["gold"]), agent("You are on gold."))
    text = distill(run).text
    assert "## Plan" not in text
    assert "change_plan" in text


def test_a_subagents_briefing_says_so_again_after_folding():
    first = distill(run_of(user("Review it. Do not edit files."), agent("Fine."), is_subagent=True)).text
    again = distill(run_of(user(first), agent("Done."))).text
    assert first.count("A subagent's.") == again.count("A subagent's.") == 1
    assert "- Do not edit files." in first
    assert "subagent" not in distill(run_of(user("Review it."))).text


def test_a_plan_in_the_agents_words_holds_no_rule_of_the_users():
    run = run_of(
        user("Never cache the token.", relayed=True), agent("On it."), user("Always run the linter.")
    )
    assert distill(run).memory.add["constraints"] == ["Always run the linter."]


def test_no_request_is_quoted_twice():
    run = run_of(
        user("Where is the count from?"),
        agent("From the index."),
        user("Always use pnpm."),
        agent("I will."),
        user("List the checkpoints by branch."),
        agent("That is a big change. Shall I?"),
        user("yes"),
        call("Edit", file_path="a.py"),
        agent("Done."),
    )
    briefing = distill(run)
    assert briefing.text.count("List the checkpoints by branch.") == 1
    assert briefing.text.count("Always use pnpm.") == 1
    assert "List the checkpoints by branch." in briefing.memory.replace["objective"]


def test_rules_are_found_in_the_messages_that_a_summary_quotes():
    summary = (
        '1. Errors:\n   - "Never call close twice" was printed\n\n'
        '2. All user messages:\n   - "why?"\n   - "Rename it. Always write the new field." (on names)'
    )
    run = run_of(user(summary, summary=True), user("Go on with the parser."))
    assert distill(run).memory.add["constraints"] == ["Always write the new field."]


@pytest.mark.parametrize(("replaced", "facts"), [("new OldParser()", 0), ("a typo", 1)])
def test_a_passing_fact_goes_once_its_code_is_edited(replaced, facts):
    run = run_of(
        user("Tidy up."),
        agent("Note that OldParser is still used."),
        user("Carry on with the rest."),
        call("Edit", file_path="a.js", old_string=replaced),
    )
    assert len(distill(run).memory.add["key_facts"]) == facts


def test_compact_says_whether_the_conversation_already_fit():
    run = run_of(user("Explain it."), agent("It is long. " * 100), user("Thanks. And the rest?"))
    whole, short = compact(run), compact(run, budget=400, keep_last=1)
    assert (whole.already_fit, whole.briefing.text, len(whole.messages)) == (True, "", 3)
    assert not short.already_fit
    assert [each["content"] for each in short.messages] == [short.briefing.text, "Thanks. And the rest?"]


def test_a_file_that_is_named_in_two_ways_is_listed_once(rbank):
    turns = made_up_runs.edit("/home/dev/shop/a.py"), made_up_runs.ok("echo x > ./a.py; touch b/a.py")
    name = made_up_runs.session("one", made_up_runs.user("Fix it"), *turns)
    assert sorted(rbank("distill", name, "--json").json["paths"]) == ["/home/dev/shop/a.py", "b/a.py"]
