"""An agent's note and an obstacle's lesson for one error."""

import shutil
from pathlib import Path

import pytest

from rbank import Bank
from tests.made_up_runs import agent, fail, ok, session, user

ERROR = "bash: mypy: command not found"
NOTE = "Use `poetry run mypy src`; mypy is not installed globally."


def meet(day, runner="poetry", note="", project="shop"):
    steps = fail("mypy src", ERROR), ok(f"{runner} run mypy src", "Success")
    reply = agent(f"Noted for next time: {note}" if note else "Done.")
    run = session(f"day{day}", user(f"Type module {day}"), *steps, reply, day=day, project=project)
    Bank("pool.json").learn(run)


def given(**options):
    return [lesson.content for lesson in Bank("pool.json").inject(**options or {"standing": True}).used]


def lessons(state):
    return [entry.lesson for entry in Bank("pool.json").list(state=state).entries]


def test_the_older_of_the_two_is_listed_as_outdated():
    meet(1, note=NOTE)
    assert given() == [NOTE]
    assert [lesson.found for lesson in lessons("outdated")] == ["offline"]
    meet(2)
    assert [lesson.found for lesson in lessons("outdated")] == ["noted"]
    meet(3, note=NOTE)
    assert given() == given(error=ERROR) == [NOTE]


def test_a_note_is_not_given_once_runs_use_another_remedy():
    meet(1, note=NOTE)
    for day in (2, 3):
        meet(day, "uv")
        assert NOTE not in given()
    assert "uv run mypy" in given()[0]


def test_a_note_goes_stale_with_its_obstacle():
    meet(1, note=NOTE)
    for day in (2, 3, 4, 5):
        Bank("pool.json").learn(session(f"day{day}", user(f"Check {day}"), ok("mypy src"), day=day))
    assert given() == given(error=ERROR) == []
    meet(6)
    assert len(given()) == 1


@pytest.mark.parametrize("days", [1, 2])
def test_forgetting_the_one_that_is_given_does_not_bring_out_the_other(days):
    meet(1, note=NOTE)
    if days == 2:
        meet(2)
    Bank("pool.json").forget(lessons("live")[0].memory_id)
    Bank("pool.json").learn(session("later", user("Build it"), ok("make all"), day=9))
    assert given() == given(error=ERROR) == []


def test_a_lesson_that_a_person_reworded_stands_over_a_newer_note():
    meet(1)
    Bank("pool.json").edit(lessons("live")[0].memory_id, "Run `make types`.")
    meet(2, note=NOTE)
    assert given() == given(error=ERROR) == ["Run `make types`."]


def test_banking_and_merging_again_change_nothing():
    meet(1, note=NOTE)
    meet(2)
    meet(3, note="Type checks need `poetry run mypy src` here.")
    shutil.copy("pool.json", "copy.json")
    meet(1, note=NOTE)
    Bank("pool.json").merge("copy.json")
    assert Path("pool.json").read_text() == Path("copy.json").read_text()


def test_projects_that_differ_on_an_error_must_be_told_apart():
    meet(1, project="kiln")
    meet(2, project="loom")
    assert len(given(error=ERROR)) == 1
    meet(3, "uv", project="mill")
    block = Bank("pool.json").inject(error=ERROR)
    assert (block.used, block.projects) == ([], ("kiln", "loom", "mill"))
    assert "poetry" in given(error=ERROR, task_type="kiln")[0]


def test_status_counts_a_run_that_had_either_lesson(rbank):
    meet(1, note=NOTE)
    block = Bank("pool.json").inject(standing=True).text
    steps = fail("mypy src", ERROR), ok("poetry run mypy src")
    for day in (2, 3):
        Bank("pool.json").learn(session(f"day{day}", user(f"{block}\nType {day}"), *steps, day=day))
    (mistake,) = rbank("status", "--json").json["mistakes"]
    assert (mistake["given"], mistake["verdict"]) == ({"met": 2, "runs": 2}, "still made")


def test_a_note_that_replaces_an_obstacles_lesson_comes_at_its_error():
    meet(1)
    better = "Use `uv run mypy src` for type checks."
    note = agent(f"Noted for next time (replaces {lessons('live')[0].key}): {better}")
    Bank("pool.json").learn(session("day2", user("Add docs"), ok("uv run mypy src"), note, day=2))
    assert given() == given(error=ERROR) == [better]
    Bank("pool.json").learn(session("day3", user("Build it"), ok("make all"), day=3))
    assert given() == [better]


def test_a_models_lesson_stands_over_the_obstacles_of_the_same_run():
    reply = f"## Title Poetry\n## Description D\n## Kind error: {ERROR}\n## Content Go through poetry."
    run = session("day1", user("Type it"), fail("mypy src", ERROR), ok("poetry run mypy src"))
    Bank("pool.json").learn(run, outcome="success", model=lambda prompt: reply)
    assert given(error=ERROR) == ["Go through poetry."]
    assert "poetry run mypy" in given()[0]
