"""Standing, error and proposed lessons: their states, their identity and their support."""

import json
import shutil
from pathlib import Path

import pytest

from rbank.pool.ledger import Ledger
from rbank.pool.store import open_store
from tests.pools import contents, load, states, tagged

RULE = "Work on a branch, never on main."


def mark(name, state, path="pool.json", **details):
    def edit(pool):
        ledger = Ledger(pool)
        ledger.mark(ledger.find(name), state, **details)
        ledger.save()

    open_store(path).change(edit)


def test_a_proposed_lesson_is_kept_outside_items_and_given_to_nobody(rbank):
    banked = rbank("bank", "--json", stdin=tagged("a", RULE, always=True, proposed=True))
    assert banked.json == {"added": 1, "duplicates": 0, "episodes": 0, "proposed": 1}
    assert load()["items"] == []
    assert states() == {RULE: "proposed"}
    assert RULE not in rbank("inject", "do a").out
    assert [each["content"] for each in rbank("list", "--state", "proposed", "--json").json] == [RULE]


@pytest.mark.parametrize("tags", [{"always": True}, {"proposed": True}, {"on_error": [{"error": "denied"}]}])
def test_the_same_text_from_another_run_adds_to_its_support(rbank, tags):
    first = tagged("a", RULE, project="shop", support=["r2"], learned_at="2027-01-02T00:00:00+00:00", **tags)
    second = tagged(
        "b", RULE[:-1], project="shop", support=["r1"], learned_at="2027-01-01T00:00:00+00:00", **tags
    )
    rbank("bank", stdin=first + second)
    (lesson,) = Ledger(open_store("pool.json").read()).lessons.values()
    assert (lesson.runs, lesson.learned_at) == (2, "2027-01-02T00:00:00+00:00")
    before = Path("pool.json").read_bytes()
    assert rbank("bank", "--json", stdin=second + first).json["duplicates"] == 2
    assert Path("pool.json").read_bytes() == before
    assert rbank("bank", "--json", stdin=tagged("a", RULE, project="blog", **tags)).json["added"] == 1


def test_a_proposal_is_confirmed_by_a_copy_that_is_not_one(rbank):
    rbank("bank", stdin=tagged("a", RULE, always=True, proposed=True) + tagged("b", RULE, always=True))
    rbank("bank", stdin=tagged("c", RULE, always=True, proposed=True))
    assert contents() == {"a#0": RULE}


@pytest.mark.parametrize("command", ["merge", "bank"])
@pytest.mark.parametrize("state", ["proposed", "outdated", "stale"])
def test_a_state_survives_other_changes_and_travels(rbank, command, state):
    rbank("bank", stdin=tagged("a", RULE, always=True) + tagged("b", "Other.") + tagged("c", "Third."))
    mark("a#0", state)
    rbank("forget", "c#0")
    rbank("edit", "a#0", "Use a branch.")
    rbank(command, "pool.json", "-p", "copy.json")
    assert states() == states("copy.json") == {"Use a branch.": state, "Other.": "live"}
    rbank("forget", "a#0")
    assert "branch" not in Path("pool.json").read_text()
    assert rbank("bank", "--json", stdin=tagged("d", RULE, always=True)).json["added"] == 0


@pytest.mark.parametrize("sides", [("a.json", "b.json"), ("b.json", "a.json")])
def test_merge_unites_support_and_a_lesson_in_use_stays_in_use(rbank, sides):
    rbank("bank", "-p", "a.json", stdin=tagged("a", RULE, always=True, support=["r1"], proposed=True))
    rbank("bank", "-p", "b.json", stdin=tagged("b", RULE[:-1], always=True, support=["r2"]))
    rbank("merge", sides[1], "-p", sides[0])
    (item,) = load(sides[0])["items"]
    assert item["tags"]["support"] == ["r1", "r2"]


def test_an_accepted_lesson_is_never_proposed_again(rbank):
    rbank("bank", stdin=tagged("a", RULE, always=True, proposed=True))
    shutil.copy("pool.json", "other.json")
    for state in ("stale", "live", "proposed"):
        mark("a#0", state, "other.json")
    mark("a#0", "live", accepted=True)
    mark("a#0", "proposed")
    rbank("merge", "other.json")
    assert states() == {RULE: "live"}


def test_lessons_that_outdated_each_other_leave_the_newer(rbank):
    old = tagged("a", "Use npm.", always=True, learned_at="2026-01-01", lesson_key="a" * 12)
    new = tagged("b", "Use pnpm.", always=True, learned_at="2027-01-01", lesson_key="b" * 12)
    rbank("bank", stdin=old + new)
    shutil.copy("pool.json", "other.json")
    mark("a#0", "outdated", by="b" * 12)
    mark("b#0", "outdated", "other.json", by="a" * 12)
    rbank("merge", "other.json")
    assert states() == {"Use npm.": "outdated", "Use pnpm.": "live"}


def obstacle(task, content):
    return tagged(task, content, always=True, obstacle="no pytest", lesson_key="0123456789ab", support=[task])


@pytest.mark.parametrize("edited", [False, True])
def test_two_wordings_of_an_obstacle_merge_into_one_lesson(rbank, edited):
    rbank("bank", "-p", "a.json", stdin=obstacle("a", "Run unittest."))
    rbank("bank", "-p", "b.json", stdin=obstacle("b", "Run python -m unittest."))
    if edited:
        rbank("edit", "a#0", "Always unittest.", "-p", "a.json")
    rbank("merge", "a.json", "b.json", "-p", "ab.json")
    rbank("merge", "b.json", "a.json", "-p", "ba.json")
    (item,) = load("ab.json")["items"]
    assert load("ba.json")["items"] == [item]
    assert item["tags"]["support"] == ["a", "b"]
    assert (item["tags"]["content"] == "Always unittest.") == edited


@pytest.mark.parametrize("accepted", ["a", "b"])
def test_an_accepted_wording_of_an_obstacle_is_not_replaced_by_one_that_nobody_saw(rbank, accepted):
    for side in "ab":
        rbank("bank", "-p", f"{side}.json", stdin=obstacle(side, f"Run {side}."))
    rbank("review", "--accept", f"{accepted}#0", "-p", f"{accepted}.json")
    rbank("merge", "a.json", "b.json")
    assert states() == {f"Run {accepted}.": "live"}


def test_the_ban_on_an_obstacle_holds_for_any_wording(rbank):
    rbank("bank", stdin=obstacle("a", "Run unittest."))
    rbank("forget", "a#0")
    rbank("bank", "-p", "other.json", stdin=obstacle("b", "Run python -m unittest."))
    rbank("bank", "other.json")
    rbank("merge", "other.json")
    assert "unittest" not in json.dumps(load())
