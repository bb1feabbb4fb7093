"""`inject --all`, printed and kept in a file."""

import difflib
import json
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from rbank import Bank
from rbank.text.memory_tag import strip_blocks
from tests.pools import line, load, tagged

AGENTS = Path("AGENTS.md")
TITLES = [
    "Seed the database",
    "Lock the database for a migration",
    "Warm the cache",
    "Clear the cache after a deploy",
    "Never share a cache",
    "Pin the compiler",
    "Sign each release",
    "Ask before you start",
]


@pytest.fixture
def bank():
    bank = Bank()
    for at, title in enumerate(TITLES):
        bank.add(f"It saved time in run {at}.", title=title, task_id=f"task{at}", query=f"do {at}")
    bank.add("Use tabs.", always=True)
    return bank


def test_the_budget_goes_on_different_points():
    paging = [
        "Keep asking for the next page of results until an empty page comes back.",
        "Results are paginated, so fetch every page until one is empty.",
        "Loop over all pages of the results; the first page is not everything.",
        "Request page after page until no more results are returned.",
    ]
    others = ["Log in to get a token before any other call.", "Dates are in UTC, so convert the local time."]
    bank = Bank()
    bank.bank("".join(line(f"t{at}", text) for at, text in enumerate(paging + others)))
    assert {lesson.content for lesson in bank.inject(all=True, budget=440).used} > set(others)
    assert len(bank.inject(all=True).used) == 6


def test_a_file_has_headings_and_no_ids(bank):
    bank.bank(tagged("notes", "Write the notes first.", topic="Writing"))
    bank.inject(all=True, into=AGENTS)
    text = AGENTS.read_text()
    page = MarkdownIt().render(text)
    assert "<h3>Database</h3>\n<ul>\n<li>Seed the database" in page
    assert "<h3>Cache</h3>" in page and "<h3>Writing</h3>" in page
    assert page.count("<li>") == 10 and "#0" not in text
    assert strip_blocks(text).split() == ["<!--", "rbank:start", "-->", "<!--", "rbank:end", "-->"]


def test_one_change_makes_a_small_diff(bank):
    def changed_lines():
        before = AGENTS.read_text().splitlines()
        bank.inject(all=True, into=AGENTS)
        return sum(each.startswith("+") for each in difflib.ndiff(before, AGENTS.read_text().splitlines()))

    bank.inject(all=True, into=AGENTS)
    bank.feedback("task4#0", "helpful")
    assert changed_lines() == 0
    bank.edit("task3#0", "Old entries hide the change.", title=TITLES[3])
    assert changed_lines() == 1
    bank.add("It is slow.", title="Index the database", query="speed it up")
    assert changed_lines() == 2


def test_a_run_that_loaded_the_file_is_tied_to_its_lessons(bank, rbank):
    used = {lesson.memory_id: lesson.key for lesson in bank.inject(all=True, into=AGENTS).used}
    messages = [
        {"role": "system", "content": AGENTS.read_text()},
        {"role": "user", "content": "Ship the release."},
        {"role": "assistant", "content": "Done."},
    ]
    Path("run.json").write_text(json.dumps({"messages": messages, "outcome": "success"}))
    assert {each["memory_id"] for each in rbank("reflect", "run.json", "--json").json["lessons"]} == set(used)
    extracted = rbank("extract", "run.json").out
    assert [rbank("bank", "--json", stdin=extracted).json["episodes"] for _ in range(2)] == [1, 0]
    (episode,) = load()["episodes"]
    assert (set(episode["lessons_used"]), episode["lesson_keys"]) == (set(used), used)


@pytest.mark.parametrize("holdout", [None, 0.5])
def test_no_budget_is_exceeded(bank, holdout):
    for budget in range(50, 1100, 23):
        assert len(bank.inject(all=True, budget=budget, holdout=holdout, seed=1).text) <= budget
        AGENTS.write_text("")
        bank.inject(all=True, budget=budget, holdout=holdout, seed=1, into=AGENTS)
        assert len(AGENTS.read_text()) <= budget


def test_projects_are_kept_apart():
    bank = Bank()
    bank.bank(tagged("a", "Use yarn.", project="shop") + tagged("b", "Use pip.", project="blog"))
    assert "### blog\n- Use pip.\n\n### shop\n- Use yarn." in bank.inject(all=True).text
    assert "pip" not in bank.inject(all=True, task_type="shop").text
