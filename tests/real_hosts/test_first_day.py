"""Setting rbank up, against the files that the real hosts keep."""

import json

import pytest

from tests.real_hosts.hosts import codex
from tests.real_hosts.story import FIRST, PAST_THE_OBSTACLE, REMEDY, RULE, UNRELATED


def test_learn_finds_this_projects_sessions_and_no_others(user):
    user.ask({FIRST: PAST_THE_OBSTACLE}, folder=user.worktree)
    other = user.home / "project"
    user.run("git", "init", "--quiet", other)

    def learn(folder):
        return json.loads(user.rbank("learn", "--json", folder=folder))

    assert learn(other)["runs"] == 0
    assert learn(user.project) == {"runs": 1, "added": 2, "proposed": 0}
    assert learn(user.project)["runs"] == 0
    standing = user.rbank("inject", "--standing")
    assert RULE in standing
    assert REMEDY in standing


@pytest.mark.parametrize("host", [codex], ids=["codex"], indirect=True)
def test_the_check_passes_only_when_codex_runs_the_hooks(user, model):
    user.rbank("setup", "codex")
    user.rbank("add", f"Never {RULE}.", "--always")
    user.ask({UNRELATED: []})
    assert RULE not in model.sent(UNRELATED).text
    assert "trust" in user.rbank("setup", "codex", "--check", code=1)

    user.trust_hooks()
    user.ask({UNRELATED: []})
    assert RULE in model.sent(UNRELATED).text
    user.rbank("setup", "codex", "--check")
