"""`rbank bank other.json`: what the other pool's owner took out of use does not come back."""

import shlex
from pathlib import Path

import pytest

from rbank import Bank
from tests.made_up_runs import fail, ok, session, user
from tests.pools import contents, line


@pytest.fixture
def other(rbank):
    rbank("bank", "--pool", "other.json", stdin=line("t", "Pin it.", "Retry for ever."))
    return Bank("other.json")


def texts():
    return list(contents().values())


def test_a_forgotten_obstacle_is_not_derived_again_from_the_episodes(rbank):
    turns = user("Run the tests"), fail("pytest", "bash: pytest: command not found"), ok("uv run pytest")
    other = Bank("other.json")
    (lesson,) = other.learn(Path(session("one", *turns))).added
    other.forget(lesson.memory_id)
    assert rbank("bank", "other.json", "--json").json == {"added": 0, "duplicates": 0, "episodes": 1}
    Bank().learn(Path(session("two", *turns, day=2)))
    assert texts() == []


@pytest.mark.parametrize("namespace", [(), ("--namespace", "theirs")])
def test_an_older_copy_does_not_bring_it_back(rbank, other, namespace):
    Path("older.json").write_text(Path("other.json").read_text())
    other.forget("t#1")
    rbank("bank", "other.json", *namespace)
    before = Path("pool.json").read_text()
    assert "Left out 1 forgotten lesson" in rbank("bank", "older.json", *namespace).err
    rbank("bank", "other.json", *namespace)
    assert texts() == ["Pin it."]
    assert Path("pool.json").read_text() == before
    assert rbank("validate", "--strict").code == 0


@pytest.mark.parametrize("namespace", [(), ("--namespace", "theirs")])
def test_a_copy_that_came_earlier_goes_out_of_use_and_can_be_kept(rbank, other, namespace):
    rbank("bank", "other.json", *namespace)
    other.forget("t#1")
    told = rbank("bank", "other.json", *namespace).err
    assert texts() == ["Pin it."]
    assert rbank(*shlex.split(told.partition(": rbank ")[2])).code == 0
    assert rbank("bank", "other.json", *namespace).err == ""
    assert texts() == ["Pin it.", "Retry for ever."]


def test_a_ban_that_was_lifted_here_stays_lifted(rbank, other):
    other.forget("t#1")
    rbank("bank", "other.json")
    Bank().lift("t#1")
    rbank("bank", "other.json")
    rbank("bank", stdin=line("t", "Retry for ever."))
    assert "Retry for ever." in texts()


def test_a_ban_takes_no_lesson_that_only_shares_its_id(rbank, other):
    rbank("bank", stdin=line("t", "Mine.", "Mine too."))
    other.forget("t#1")
    rbank("bank", "other.json")
    assert texts() == ["Mine.", "Mine too.", "Pin it."]
    assert rbank("validate", "--strict").code == 0


def test_a_lesson_that_was_voted_out_arrives_as_a_proposal(rbank, other):
    other.feedback("t#1", "harmful")
    assert "Proposed 1 lesson" in rbank("bank", "other.json").err
    assert texts() == ["Pin it."]
