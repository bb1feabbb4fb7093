"""Rules over several sessions: confirmed, outdated and said again."""

import json
from itertools import permutations
from pathlib import Path

import pytest

from rbank import Bank
from rbank.pool.ledger import Ledger
from rbank.pool.store import open_store
from tests.made_up_runs import agent, fail, messages, ok, session, user

YARN, PNPM = "Use yarn, not npm.", "Use pnpm, not yarn."


@pytest.fixture
def learn(rbank):
    def run(day, *turns, pool="pool.json", project="shop"):
        turns = [user(turn) if isinstance(turn, str) else turn for turn in turns]
        path = session(f"s{day}", user(f"Do job {day}"), ok("ls"), *turns, day=day, project=project)
        assert rbank("bank", "-p", pool, stdin=rbank("extract", path).out).code == 0

    return run


def ledger(pool="pool.json"):
    return Ledger(open_store(pool).read())


def states(pool="pool.json"):
    held = ledger(pool)
    return {lesson.content: held.state(key) for key, lesson in held.lessons.items()}


def id_of(content):
    return next(lesson.memory_id for lesson in ledger().lessons.values() if lesson.content == content)


def test_a_proposal_said_again_in_another_session_stands(learn):
    learn(1, "don't amend commits", agent("Right."), "don't amend commits")
    learn(1, "don't amend commits", agent("Right."), "don't amend commits", agent("Right."))
    assert states() == {"Don't amend commits.": "proposed"}
    learn(2, "don't amend commits")
    assert [lesson.users_rule for lesson in ledger().live()] == [True]


def test_in_nearly_the_same_words_it_is_given_once(learn):
    learn(1, "don't amend commits")
    learn(2, "please do not amend any commits")
    assert states() == {"Don't amend commits.": "outdated", "Do not amend any commits.": "live"}


@pytest.mark.parametrize(
    "second", ["I prefer spaces over tabs", agent("Noted for next time: I prefer tabs over spaces.")]
)
def test_neither_its_opposite_nor_a_groundless_note_confirms_it(learn, second):
    learn(1, "I prefer tabs over spaces")
    learn(2, second)
    assert set(states().values()) == {"proposed"}


@pytest.mark.parametrize("turn", [agent("Noted for next time: Keep it short."), "Always push with --force"])
def test_a_note_or_a_risk_is_not_confirmed_by_repeating_it(learn, turn):
    for day in (1, 2, 3):
        learn(day, turn)
    assert list(states().values()) == ["proposed"]


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_the_newest_word_stands_in_any_order_of_banking(learn, order):
    said = [YARN, PNPM, YARN]
    for at in order:
        learn(at + 1, said[at])
    assert states() == {YARN: "live", PNPM: "outdated"}
    before = Path("pool.json").read_text()
    learn(2, PNPM)
    assert Path("pool.json").read_text() == before


def test_an_outdated_rule_names_the_newer(learn):
    learn(1, YARN)
    learn(2, PNPM)
    held = ledger()
    assert [held.marks[old.key]["by"] for old in held.in_state("outdated")] == [held.live()[0].key]


@pytest.mark.parametrize(("ours", "theirs"), [("a.json", "b.json"), ("b.json", "a.json")])
def test_a_merge_keeps_rules_true(learn, rbank, ours, theirs):
    learn(1, YARN, agent("Right."), "don't amend commits", pool="a.json")
    learn(2, PNPM, agent("Right."), "don't amend commits", pool="b.json")
    rbank("merge", theirs, "-p", ours)
    assert states(ours) == {YARN: "outdated", PNPM: "live", "Don't amend commits.": "live"}


def test_runs_with_no_times_count_as_they_are_banked():
    for at, said in enumerate([YARN, PNPM, YARN, PNPM]):
        Bank().learn(messages(user(f"Do job {at}"), ok("ls"), user(said)), trust_user=True)
        assert [lesson.content for lesson in ledger().live()] == [said]


def test_another_project_and_a_proposal_outdate_nothing(learn):
    learn(1, YARN)
    learn(2, PNPM, project="blog")
    learn(3, "I prefer bun over yarn")
    assert states() == {YARN: "live", PNPM: "live", "I prefer bun over yarn.": "proposed"}


def test_a_typed_lesson_is_never_hidden(learn, rbank):
    tags = {
        "always": True,
        "users_rule": True,
        "found": "typed",
        "project": "shop",
        "learned_at": "2020-01-01",
    }
    item = {"title": YARN, "description": "", "content": YARN, "tags": tags}
    rbank("bank", stdin=json.dumps({"task_id": "t", "query": "", "items": [item]}))
    learn(2, PNPM, agent(f"Noted for next time (replaces t#0): {PNPM}"))
    assert states() == {YARN: "live", PNPM: "live"}


def test_only_the_user_replaces_a_users_rule(learn):
    old, new = "Always deploy from release.", "Ship with `make ship`."
    learn(1, old)
    learn(2, ok("make ship"), agent(f"Noted for next time (replaces {id_of(old)}): {new}"))
    assert states() == {old: "live", new: "live"}
    newest = "Tags trigger deployments."
    learn(3, "tags trigger deployments", agent(f"Noted for next time (replaces {id_of(old)}): {newest}"))
    assert states() == {old: "outdated", new: "live", newest: "live"}


def test_a_note_replaces_a_note_only_if_it_stands(learn):
    old, new = "Test with `make test`.", "Check with `tox -q`."
    learn(1, ok("make test"), agent(f"Noted for next time: {old}"))
    replacing = agent(f"Noted for next time (replaces {id_of(old)}): {new}")
    learn(2, replacing)
    assert states() == {old: "live", new: "proposed"}
    learn(3, ok("tox -q"), replacing)
    assert states() == {old: "outdated", new: "live"}


def test_a_note_replaces_an_obstacles_lesson_for_good(learn):
    learn(1, fail("pytest", "bash: pytest: command not found"), ok("uv run pytest"))
    (old,) = ledger().live()
    learn(
        2, ok("make test"), agent(f"Noted for next time (replaces {old.memory_id}): Test with `make test`.")
    )
    learn(3, ok("make test"))
    assert states() == {old.content: "outdated", "Test with `make test`.": "live"}


def test_a_note_is_known_by_the_users_words_that_it_retold(learn):
    retold = "Packages are installed with yarn here, not npm."
    learn(1, YARN, agent(f"Noted for next time: {retold}"))
    learn(2, PNPM)
    assert states() == {retold: "outdated", PNPM: "live"}


def test_forgetting_the_newer_rule_does_not_bring_the_older_back(learn, rbank):
    learn(1, YARN)
    learn(2, PNPM)
    rbank("forget", id_of(PNPM))
    learn(3, "Never edit generated files.")
    assert states()[YARN] == "outdated"
    learn(4, YARN)
    assert states()[YARN] == "live"


def test_an_outdated_rule_that_is_accepted_is_the_newer(learn, rbank):
    learn(1, YARN)
    learn(2, PNPM)
    rbank("review", "--accept", id_of(YARN))
    assert states() == {YARN: "live", PNPM: "outdated"}
    rbank("review", "--accept", id_of(PNPM))
    learn(3, "Never edit generated files.")
    assert set(states().values()) == {"live"}


def test_an_accepted_proposal_outdates_at_once(learn, rbank):
    learn(1, YARN)
    learn(2, "I prefer bun over yarn")
    rbank("review", "--accept", id_of("I prefer bun over yarn."))
    assert states()[YARN] == "outdated"
