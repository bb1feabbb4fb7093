"""What reaches the model's side of the wire under each real host."""

from tests.real_hosts.script import Run

RULE = "edit the files in vendor/"
REMEDY = "`uv run pytest` in place of `pytest`"
FIRST = f"Fix the rounding of invoice totals. From now on, never {RULE}."
UNRELATED = "Add a dark theme to the settings page."
PAST_THE_OBSTACLE = [Run("pytest"), Run("uv run pytest")]


def test_an_unrelated_session_in_a_worktree_is_given_the_rule_and_the_remedy(user, model):
    user.set_up()
    user.ask({FIRST: PAST_THE_OBSTACLE})
    assert "pytest: command not found" in model.sent(FIRST, 1).text
    assert REMEDY not in model.sent(FIRST, 2).text

    user.ask({UNRELATED: []}, folder=user.worktree)
    told = model.sent(UNRELATED).text
    assert told.count(RULE) == 1
    assert told.count(REMEDY) == 1
