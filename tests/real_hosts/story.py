"""What the person asks for and what the model does, in all of these tests."""

from tests.real_hosts.script import Run

RULE = "edit the files in vendor/"
REMEDY = "`uv run pytest` in place of `pytest`"
INVITATION = "Noted for next time"
FIRST = f"Fix the rounding of invoice totals. From now on, never {RULE}."
UNRELATED = "Add a dark theme to the settings page."
FOLLOW_UP = "Now make it the default."
SUBAGENTS_TASK = "Find out whether the tests pass."
PAST_THE_OBSTACLE = [Run("pytest"), Run("uv run pytest")]
