"""A lesson that was published is in two pools, and its owner's sessions go on."""

import pytest

from rbank import Bank
from tests.made_up_runs import agent, fail, ok, session, user


@pytest.fixture(autouse=True)
def set_up(rbank, project, monkeypatch):
    monkeypatch.chdir(project)
    assert rbank("setup", "claude-code").code == 0


def learn(day, request, *steps):
    Bank(":personal").learn(session(f"day{day}", user(request), *steps, agent("Done."), day=day))


def meet(day, runner):
    learn(day, f"Type {day}", fail("mypy src", "bash: mypy: command not found"), ok(f"{runner} run mypy src"))


def given(rbank, *flags):
    return [each["content"] for each in rbank("inject", "--standing", "--json", *flags).json["lessons"]]


def test_a_rule_that_the_user_returns_to_is_given_though_the_team_has_it_as_outdated(rbank):
    for day, word in ((1, "always"), (2, "never")):
        learn(day, f"Add page {day}. From now on, {word} use tabs for indentation.")
        rbank("publish", "--yes")
    learn(3, "Add a footer. From now on, always use tabs for indentation.")
    assert given(rbank) == ["Always use tabs for indentation."]


def test_publishing_again_brings_the_newer_remedy(rbank):
    meet(1, "poetry")
    rbank("publish", "--yes")
    meet(2, "uv")
    assert "uv run mypy" in rbank("publish", "--yes").out
    (lesson,) = given(rbank, "--pool", "pool.json")
    assert "uv run mypy" in lesson
    assert "Nothing new" in rbank("publish", "--yes").err


def test_status_knows_that_a_published_obstacle_went_away(rbank):
    meet(1, "uv")
    meet(2, "uv")
    rbank("publish", "--yes")
    for day in (3, 4, 5):
        learn(day, f"Check {day}", ok("mypy src"))
    status = rbank("status", "--json").json
    assert (status["lessons"]["in_use"], status["mistakes"][0]["verdict"]) == (0, "went away")


def test_no_word_of_the_request_goes_with_a_standing_lesson(rbank, project):
    learn(1, "Draft Zebedee's dismissal. Never use emoji in this repo.")
    assert rbank("publish", "--yes", "--episodes").code == 0
    published = (project / "pool.json").read_text().lower()
    assert "never use emoji" in published and "zebedee" not in published
    assert len(given(rbank)) == 1
