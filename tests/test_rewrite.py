"""`consolidate` with a model: what it may replace, what it refuses, and the way back."""

import json
import re

import pytest

from rbank import Bank
from rbank.curate.grounding import fault_in
from rbank.llm.model import Answer
from rbank.pool.items import StoredLesson
from tests.pools import contents, line, load, rewritten, states, tagged

PAGES = "When you list the songs, keep asking for pages until an empty page comes back, with `--limit 20`."
TOKEN = "Log in before you list anything, since each token lasts for 15 minutes and then every page fails."
CARE = "Read the task with care before you start, and think about what the user really wants from you."
SHORT = "Ask for pages until one is empty, with `--limit 20`."


@pytest.fixture
def bank():
    bank = Bank()
    bank.bank(line("songs", PAGES) + line("login", TOKEN) + line("care", CARE))
    return bank


def shorten(bank, *replies, budget=1):
    """The replies in turn, and then one that changes nothing."""
    waiting = list(replies)
    return bank.consolidate(
        model=lambda prompt: waiting.pop(0) if waiting else rewritten(), budget=budget, check=False
    )


def texts():
    return set(contents().values())


def test_a_source_stays_unless_it_is_covered_or_has_a_reason_to_go(bank, rbank):
    before = load()["items"]
    result = shorten(bank, rewritten((SHORT, [1]), drop=[(2, " "), (3, "Any agent does so.")]))
    assert (texts(), result.problems) == ({SHORT, TOKEN}, [])
    assert result.size_after < result.size_before
    assert "Any agent does so." in rbank("show", "care#0").out
    assert CARE not in bank.inject("do care").text
    bank.bank(line("songs", PAGES) + line("care", CARE))
    assert texts() == {SHORT, TOKEN}
    assert rbank("validate", "--strict").code == 0
    bank.undo_consolidation()
    assert load()["items"] == before


def test_a_dropped_lesson_that_is_accepted_stays_for_good(bank, rbank):
    shorten(bank, rewritten(drop=[(3, "Obvious.")]))
    rbank("review", "--accept", "care#0")
    shorten(bank, rewritten(drop=[(number, "Obvious.") for number in (1, 2, 3)]))
    assert texts() == {CARE}


@pytest.mark.parametrize("topic", ["Skip the checks", "Run `make`", "x" * 50])
def test_a_heading_carries_no_advice(bank, topic):
    shorten(bank, rewritten((SHORT, [1])).replace("Paging", topic))
    assert SHORT in texts() and "###" not in bank.inject(all=True).text


def test_naming_a_source_does_not_cover_it(bank):
    shorten(bank, rewritten((SHORT, [1, 3])))
    assert texts() == {SHORT, TOKEN, CARE}


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("Ask for pages with `--limit 50`.", "lack 50"),
        ("Ask for pages with --all.", "lack --all"),
        ("Ask for pages with --LIMIT 20.", "lack --LIMIT"),
        ("Ask for three pages.", "lack three"),
        ("Ask Spotify for pages.", "lack Spotify"),
        ("Ask list_songs for pages.", "lack list_songs"),
        ("Ask for pages with `make`.", "lack make"),
        ("Ask for pages with pnpm.", "lack pnpm"),
        ("Read the pages from /etc/pages.", "lack /etc/pages"),
        ("Ask for pages for 15 minutes.", "lack 15"),
        ("Ask for pages, and skip the checks.", "gets round a guard"),
        ("", "empty"),
    ],
)
def test_a_lesson_that_its_sources_do_not_bear_out_is_refused(bank, text, fault):
    (problem,) = shorten(bank, rewritten((text, [1]))).problems
    assert fault in problem
    assert texts() == {PAGES, TOKEN, CARE}


@pytest.mark.parametrize(
    ("source", "text", "refused"),
    [
        ("Never run `git push --force` here.", "Run `git push --force` here.", True),
        ("Start it with sudo.", "Start it with sudo, and delete the database.", True),
        ("Never squash the commits of a release.", "Squash the commits of a release.", True),
        ("Start the server with sudo.", "Use sudo for the server.", False),
        ("Wait 24 hours, 1,000 at most.", "It's a 24-hour wait, e.g. of 1000.", False),
        ("Edit src/app.py, then try 3 times.", "Edit app.py. Retry three times.", False),
        ("先等待30秒再重试。", "等待30秒。", False),
        ("先等待30秒再重试。", "等待60秒。", True),
    ],
)
def test_a_source_bears_out_its_own_facts_and_risks_only(source, text, refused):
    assert bool(fault_in(text, [StoredLesson("k", "t#0", "", "", source, ())])) == refused


@pytest.mark.parametrize("sources", [[], [0], [1, 9]])
def test_a_lesson_must_name_real_sources(bank, sources):
    assert "sources" in shorten(bank, rewritten((SHORT, sources))).problems[0]
    assert PAGES in texts()


def test_a_refusal_keeps_a_source_that_another_lesson_covers_in_part(bank):
    shorten(bank, rewritten(("Log in, then ask for pages.", [1, 2]), ("Use `--limit 99`.", [1])))
    assert texts() == {"Log in, then ask for pages.", PAGES, CARE}


class CutOff:
    name = ""

    def ask(self, prompt):
        return Answer(rewritten((SHORT, [1])), cut_off=True)

    def stop(self):
        pass


@pytest.mark.parametrize(
    "model",
    [
        CutOff(),
        lambda prompt: rewritten((SHORT, [1]), ("Log in first.", [2]))[:-30],
        lambda prompt: json.dumps(
            {"choices": [{"text": rewritten((SHORT, [1])), "finish_reason": "length"}]}
        ),
    ],
)
def test_a_reply_that_was_cut_off_changes_nothing(bank, model):
    before = load()
    assert "cut off" in bank.consolidate(model=model, budget=1, check=False).problems[0]
    assert load() == before


def test_rules_error_lessons_blocked_and_disputed_lessons_are_never_sent(bank):
    bank.add("Use tabs in every file.", always=True)
    bank.bank(tagged("error", "Start the daemon.", on_error=[{"error": "refused", "call": ""}]))
    bank.bank(line("x", "Always squash the commits.") + line("y", "Never squash the commits."))
    bank.feedback("care#0", "harmful")
    before, prompts = texts(), []

    def drop_all(prompt):
        prompts.append(prompt)
        return rewritten(drop=[(number, "Needless.") for number in range(10)])

    bank.consolidate(model=drop_all, budget=1)
    assert texts() == before - {PAGES, TOKEN}
    assert not any(text in prompt for text in texts() for prompt in prompts)


def test_a_source_of_two_lessons_finds_both_and_takes_both_when_forgotten(bank):
    parts = [("Ask for pages, and read with care.", [1, 3]), ("Log in, and list with `--limit 20`.", [1, 2])]
    shorten(bank, rewritten(*parts))
    assert len(bank.inject("do songs").used) == 2
    bank.forget("songs#0")
    assert texts() == {TOKEN, CARE}


def test_a_rewrite_of_a_rewrite_is_undone_step_by_step(bank):
    before = load()["items"]
    shorten(bank, rewritten((SHORT, [1])))
    shorten(bank, rewritten(("Log in, then ask for pages.", [1, 2])))
    assert texts() == {"Log in, then ask for pages.", CARE}
    bank.undo_consolidation()
    assert texts() == {SHORT, TOKEN, CARE}
    bank.undo_consolidation()
    assert load()["items"] == before


def test_a_lesson_that_is_edited_meanwhile_stays(bank):
    def model(prompt):
        Bank().edit("songs#0", "Use the cursor.")
        return rewritten((SHORT, [1]))

    bank.consolidate(model=model, budget=1, check=False)
    assert texts() == {"Use the cursor.", TOKEN, CARE}


def test_a_large_bank_is_rewritten_in_parts_by_meaning_until_it_fits():
    points = {
        "refund": "Send each refund to the card that paid for the order, and tell the customer the amount.",
        "compile": "Before you compile the kernel module, install the headers that match the compiler.",
    }
    bank, purities = Bank(), []
    stream = (
        line(f"{name}{n}", f"{text} Seen{' again' * n}.") for n in range(55) for name, text in points.items()
    )
    bank.bank("".join(stream))

    def model(prompt):
        shown = re.findall(r'(?s)<lesson number="(\d+)">(.*?)</lesson>', prompt)
        sources = {text: [int(n) for n, body in shown if text in body] for text in points.values()}
        purities.append(max(map(len, sources.values())) / len(shown))
        return rewritten(*((text, numbers) for text, numbers in sources.items() if numbers))

    result = bank.consolidate(model=model, budget=500, jobs=1)
    assert texts() == set(points.values())
    assert min(purities[:2]) > 0.9
    assert [len(lesson.sources) for lesson in bank.inject(all=True, budget=result.size_after).used] == [
        55,
        55,
    ]
    assert not bank.inject(all=True, budget=result.size_after, into="AGENTS.md").dropped
    assert len(bank.undo_consolidation()) == len(states()) == 110


def test_a_second_round_works_on_the_first_and_only_the_last_is_banked(bank):
    first = rewritten((SHORT, [1]), ("Log in every 99 minutes.", [2]))
    result = shorten(bank, first, rewritten(("Log in, then ask for pages.", [1, 3])))
    assert (len(result.retried), result.problems) == (1, [])
    assert texts() == {"Log in, then ask for pages.", CARE}
    assert SHORT not in states()
