"""A block says each thing once, and the pool keeps every wording."""

import json
from pathlib import Path

import pytest

from rbank import Bank
from tests.made_up_runs import fail, ok, session, user
from tests.pools import contents

TASK = "Run the tests of the invoice export"


def given(*rules):
    for rule in rules:
        Bank().add(rule, always=True)
    return [lesson.content for lesson in Bank().inject(standing=True).used]


@pytest.mark.parametrize(
    "rules",
    [
        ("Never push to main.", "Please don’t ever push to main!"),
        ("Use pnpm, not npm.", "Always use `pnpm` instead of `npm` in this repo."),
        ("Always run the tests before committing.", "Before you commit, run tests."),
        ("Do not edit the lock file.", "You must never modify the lock file, because CI rewrites it."),
    ],
)
def test_one_rule_in_two_wordings_is_given_once(rules):
    assert len(given(*rules)) == 1
    assert list(contents().values()) == list(rules)


@pytest.mark.parametrize(
    "rules",
    [
        ("Use pnpm, not npm.", "Use npm, not pnpm."),
        ("Never push to main.", "Always push to main."),
        ("Never squash.", "Do not always squash."),
        ("Never push.", "Never force push."),
        ("Run the tests before committing.", "Run the unit tests before committing."),
        ("Lint before testing.", "Test before linting."),
        ("Copy from staging to live.", "Copy to staging from live."),
        ("Use `git branch -d`.", "Use `git branch -D`."),
        ("Run `make test`.", "Run `make tests`."),
        ("Write it in C.", "Write it in C++."),
        ("Run `ruff check .`", "Run `ruff check`"),
        ("Use tabs because I say so. Wrap at 80.", "Use tabs because I say so. Never wrap."),
    ],
)
def test_two_rules_of_different_meaning_are_both_given(rules):
    assert sorted(given(*rules)) == sorted(rules)


def test_an_imported_rule_gives_way_to_the_same_with_no_heading():
    Path("AGENTS.md").write_text("## Git\n- Never push to main.\n## Go\n- Use tabs.\n## C\n- Use tabs.\n")
    Bank().bank(Path("AGENTS.md"))
    assert sorted(given("Don't push to main.")) == ["C: Use tabs.", "Don't push to main.", "Go: Use tabs."]


def bank_task_lessons(*texts):
    """As release 0.1.0 found them offline."""
    items = [{"title": text[:20], "content": text, "tags": {"found": "offline"}} for text in texts]
    Bank().bank(json.dumps({"task_id": "t", "query": TASK, "outcome": "unknown", "items": items}))


SAME = (
    "`pytest a.py` failed, and its output said “bash: line 1: pytest: command not found”. This worked: `t`."
)
OTHER = "`tox` failed, and its output said “bash: line 1: tox: command not found”. This worked: `nox`."


@pytest.mark.parametrize("whole_bank", [False, True])
def test_a_task_lesson_gives_way_to_the_standing_lesson_for_its_error(rbank, whole_bank):
    def block():
        return rbank("inject", *(["--all"] if whole_bank else [TASK])).out

    bank_task_lessons(SAME, OTHER)
    assert SAME in block()
    turns = user(TASK), fail("pytest", "bash: line 1: pytest: command not found"), ok("uv run pytest")
    (new,) = Bank().learn(Path(session("one", *turns))).added
    assert [text in block() for text in (new.content, SAME, OTHER)] == [True, False, True]
    Bank().forget(new.memory_id)
    assert SAME in block()


def test_a_correction_gives_way_to_the_rule_that_it_quotes():
    told = [f"The user corrected the agent: “{rule}”" for rule in ("Don't use floats.", "Don't use ints.")]
    bank_task_lessons(*told)
    given("Never use floats.")
    assert [lesson.content for lesson in Bank().inject(TASK).used] == ["Never use floats.", told[1]]
