"""What reaches the model's side of the wire under each real host."""

import pytest

from tests.real_hosts.hosts import codex, gemini
from tests.real_hosts.script import SUMMARY, Call, Run
from tests.real_hosts.story import (
    FIRST,
    FOLLOW_UP,
    INVITATION,
    PAST_THE_OBSTACLE,
    REMEDY,
    RULE,
    SUBAGENTS_TASK,
    UNRELATED,
)


@pytest.fixture(autouse=True)
def set_up(user):
    user.set_up()


def test_an_unrelated_session_in_a_worktree_is_given_the_rule_and_the_remedy(user, model):
    user.ask({FIRST: PAST_THE_OBSTACLE})
    assert "pytest: command not found" in model.sent(FIRST, 1).text
    assert REMEDY not in model.sent(FIRST, 2).text

    user.ask({UNRELATED: [Run("ls"), Run("pytest"), Run("pytest")]}, folder=user.worktree)
    start = model.sent(UNRELATED).text
    assert start.count(RULE) == 1
    assert INVITATION in start
    # At the start, and once more at the error.
    assert [model.sent(UNRELATED, step).text.count(REMEDY) for step in range(4)] == [1, 1, 2, 2]


def test_a_lesson_comes_at_an_error_behind_a_pipe(user, host, model):
    user.rbank("add", f"Use {REMEDY}.", "--on-error", "pytest: command not found")
    shown = user.ask({UNRELATED: [Run("uv run pytest | tail -5"), Run("pytest 2>&1 | tail -5")]})
    assert [model.sent(UNRELATED, step).text.count(REMEDY) for step in range(3)] == [0, 0, 1]
    # The line for the person is not for the model. Codex shows it only in its terminal interface.
    assert "rbank gave" not in model.sent(UNRELATED, 2).text
    assert host is codex or "rbank gave 1 lesson" in shown


def test_a_resumed_session_has_its_first_request_and_each_lesson_once(user, model):
    user.rbank("add", f"Never {RULE}.", "--always")
    user.ask({UNRELATED: []})
    user.ask({FOLLOW_UP: []}, resume=True)
    told = model.sent(FOLLOW_UP).text
    assert UNRELATED in told
    assert told.count(RULE) == 1


def test_standing_lessons_come_again_after_a_compaction(user, model):
    user.rbank("add", f"Never {RULE}.", "--always")
    # Gemini CLI compacts only what came before the last prompt.
    user.ask({UNRELATED: []})
    user.ask({FOLLOW_UP: [Run("ls", fills_context=True)], SUMMARY: [Run("ls")] * 3}, resume=True)
    told = model.sent(SUMMARY, 3).text
    assert told.count(RULE) == 1
    # The summary does not name the request, so this is the briefing.
    assert UNRELATED in told


def test_a_subagent_is_given_standing_lessons_and_its_work_is_learned(user, host, model):
    user.rbank("add", f"Never {RULE}.", "--always")
    user.ask(host.delegate(UNRELATED, SUBAGENTS_TASK, [Run("ls"), *PAST_THE_OBSTACLE]))
    # Gemini CLI takes nothing for a subagent until its first tool call is over.
    told = model.sent(SUBAGENTS_TASK, 1 if host is gemini else 0).text
    assert UNRELATED not in told
    assert told.count(RULE) == 1

    user.ask({FIRST: []})
    assert model.sent(FIRST).text.count(REMEDY) == 1
    assert [lesson["project"] for lesson in user.lessons() if REMEDY in lesson["content"]] == ["project"]


@pytest.mark.parametrize("host", [codex], ids=["codex"], indirect=True)
def test_a_subagent_that_inherits_its_parents_lessons_has_them_once(user, model):
    user.rbank("add", f"Never {RULE} — not one.", "--always")
    fork = Call("spawn_agent", {"task_name": "help", "message": SUBAGENTS_TASK})
    user.ask({UNRELATED: [fork, codex.WAIT], SUBAGENTS_TASK: []})
    told = model.sent(SUBAGENTS_TASK).text
    assert UNRELATED in told
    assert told.count(RULE) == 1


def test_a_session_that_was_killed_is_learned_at_the_next_start(user, model):
    endless = "tail -f /dev/null"
    user.kill_session({FIRST: [*PAST_THE_OBSTACLE, Run(endless)]}, once_saved=endless)
    assert not user.lessons()
    user.ask({UNRELATED: []})
    assert len(user.lessons()) == 2
