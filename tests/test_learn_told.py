"""`Bank.learn` in a caller's own loop: what it can be told, and what it finds out by itself."""

from datetime import UTC, datetime, timedelta

import pytest

from rbank import Bank, RbankError
from tests.made_up_runs import agent, fail, messages, ok, save, user

TASK = "fix the flaky login test"
PLAIN = messages(user(TASK), agent("Fixed."))
NO_PYTEST = "bash: pytest: command not found"
BUMPY = messages(user(TASK), fail("pytest", NO_PYTEST), ok("uv run pytest", "3 passed"), agent("Fixed."))


def episodes(bank):
    return bank.pools.main.read().episodes


@pytest.fixture
def bank():
    bank = Bank()
    bank.add("Wait for the redirect.", query=TASK, task_id="login")
    return bank


def test_the_episode_has_what_the_caller_knows(bank):
    began = datetime(2027, 1, 2, 9, 30, tzinfo=UTC)
    facts = {"trial": 0, "time": began, "duration": timedelta(seconds=41.5), "tokens": 18200, "reward": 0.5}
    bank.learn(PLAIN, id="run-7", task_id="t1", query="mend the login", **facts)
    expected = {
        "task_id": "t1",
        "trial": 0,
        "occurred_at": "2027-01-02T09:30:00+00:00",
        "duration_seconds": 41.5,
        "tokens_used": 18200,
        "reward": 0.5,
        "outcome": "partial",
    }
    assert expected.items() <= bank.episode("run-7").items()
    assert bank.validate(strict=True).ok


@pytest.mark.parametrize(
    ("told", "outcome"),
    [
        ({"reward": 1}, "success"),
        ({"reward": 0.0}, "failure"),
        ({"reward": -2}, "failure"),
        ({"reward": 0.7, "outcome": "success"}, "success"),
        ({"outcome": 1.0}, "success"),
        ({"outcome": 0}, "failure"),
        ({"outcome": False}, "failure"),
    ],
)
def test_a_number_gives_the_outcome(bank, told, outcome):
    bank.learn(PLAIN, **told)
    assert [episode["outcome"] for episode in episodes(bank)] == [outcome]


def test_trials_that_read_alike_are_separate_runs_and_each_counts_once(bank):
    for trial in (0, 1, 2, 1):
        bank.learn(PLAIN, trial=trial, reward=1)
    assert [episode["trial"] for episode in episodes(bank)] == [0, 1, 2]


def test_a_lesson_rests_on_the_run_by_its_given_id(bank):
    (lesson,) = bank.learn(BUMPY, id="first", namespace="shop").added
    (episode,) = episodes(bank)
    assert "first" in episode["id"] and "shop" in episode["id"]
    item = next(each for each in bank.pools.main.read().items if each["memory_id"] == lesson.memory_id)
    assert item["tags"]["support"] == [episode["id"]]


@pytest.mark.parametrize(
    ("told", "cause"),
    [
        ({"reward": float("nan")}, "reward must be a number"),
        ({"reward": "high"}, "reward must be a number"),
        ({"tokens": -1}, "tokens_used cannot be"),
        ({"duration": "long"}, "duration_seconds cannot be"),
        ({"time": "soon"}, "not a date"),
        ({"id": " "}, "cannot be empty"),
        ({"injected": ["login#0"]}, "what `inject` returned"),
        ({"injected": 3}, "what `inject` returned"),
    ],
)
def test_a_wrong_fact_is_refused(bank, told, cause):
    with pytest.raises(RbankError, match=cause):
        bank.learn(PLAIN, **told)
    assert episodes(bank) == []


def test_facts_are_about_one_run(bank):
    files = [save(f"runs/{name}.json", user(name), agent("Done.")) for name in ("one", "two")]
    with pytest.raises(RbankError, match="about one run"):
        bank.learn(files, tokens=5)
    bank.learn(files[0], tokens=5)
    assert [episode["tokens_used"] for episode in episodes(bank)] == [5]


def test_a_recorded_run_teaches_nothing_then_or_later(bank):
    prompts = []
    judge = lambda prompt: prompts.append(prompt) or "Thoughts: fine.\nStatus: success"  # noqa: E731
    assert bank.learn(BUMPY, id="a", record_only=True, model=judge).added == []
    assert (len(prompts), bank.episode("a")["outcome"]) == (1, "success")
    assert bank.episode("a")["errors"] == [{"tool": "Bash", "message": NO_PYTEST}]
    bank.learn(messages(user("Lint"), fail("ruff .", "bash: ruff: command not found"), ok("uvx ruff .")))
    assert "uvx ruff" in bank.inject(standing=True).text
    assert "pytest" not in bank.inject(standing=True).text


@pytest.mark.parametrize("as_given", [lambda block: block, lambda block: [f"Be brief.\n{block.text}"]])
def test_it_can_be_told_what_was_injected(bank, as_given):
    block = Bank().inject(TASK, holdout=1)
    bank.learn(PLAIN, id="a", injected=as_given(block))
    episode = bank.episode("a")
    assert (episode["lessons_used"], episode["lessons_withheld"], episode["holdout"]) == ([], ["login#0"], 1)


def test_a_grade_that_follows_later_keeps_what_was_told(bank):
    bank.learn(PLAIN, id="a", tokens=9, injected=bank.inject(TASK))
    before = bank.episode("a")
    Bank().learn(PLAIN, id="a", reward=1)
    assert before["lessons_used"] == ["login#0"]
    assert bank.episode("a") == before | {"outcome": "success", "reward": 1}


def test_a_block_that_the_messages_leave_out_is_found_by_its_task(bank, caplog):
    bank.inject(TASK)
    bank.inject("bake a cake")
    bank.learn(messages(user("bake a cake"), agent("Baked.")), id="cake")
    bank.learn(PLAIN, id="login")
    assert [episode["lessons_used"] for episode in episodes(bank)] == [[], ["login#0"]]
    assert caplog.text == ""


@pytest.mark.parametrize("asked", [{"query": "the login test is flaky"}, {"query": TASK, "holdout": 0.5}])
def test_where_it_cannot_tell_it_says_so(bank, caplog, asked):
    bank.inject(**asked)
    assert "injected=" in bank.learn(PLAIN, id="a").notes[0]
    assert "injected=" in caplog.text
    assert bank.episode("a")["lessons_used"] is None
    assert bank.reflect()["episodes_analyzed"] == 1


def test_a_block_is_not_credited_to_a_second_run_or_to_one_that_had_none(bank):
    bank.inject(TASK)
    bank.learn(PLAIN, trial=1)
    bank.learn(PLAIN, trial=2)
    bank.inject(TASK)
    bank.learn(PLAIN, trial=3, injected=[])
    assert [episode["lessons_used"] for episode in episodes(bank)] == [["login#0"], None, []]


def test_a_block_added_to_a_failed_result_counts():
    bank = Bank()
    (lesson,) = bank.add("Use uv.", on_error=NO_PYTEST).added
    block = bank.inject(error=NO_PYTEST)
    bank.learn(messages(user(TASK), fail("pytest", f"{NO_PYTEST}\n{block.text}"), agent("Stuck.")), id="a")
    assert bank.episode("a")["lessons_used"] == [lesson.memory_id]
