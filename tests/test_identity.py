"""Only the same text is ever dropped as a repeat. Likeness warns, and discards nothing."""

import shlex
import sys
from pathlib import Path

import pytest

from tests.pools import contents, line, load, reply, tagged

ADVICE = "Check that the order was delivered before you refund it to the card."
DIFFERENT = [
    ("After a clash, take our side.", "After a clash, take their side."),
    ("You may skip the linter.", "You must skip the linter."),
    ("Restart docker.", "Restart dockerd."),
    ("Write the year as YYYY.", "Write the year as yyyy."),
    ("DEBUG turns on the log.", "debug turns on the log."),
    ("R is the flag to pass.", "r is the flag to pass."),
    ("Name it as in the docs, e.g. Main first.", "Name it as in the docs, e.g. main first."),
    ("`Make` builds it.", "`make` builds it."),
    ("Stage it with git add .", "Stage it with git add"),
    ("Go there with cd ..", "Go there with cd ."),
    ("Leave vim with :q!", "Leave vim with :q"),
    ("Split on `a  b`.", "Split on `a b`."),
    ('Join with "  ".', 'Join with " ".'),
    ("Write it so:\n```\nif a:\n    b\nc\n```", "Write it so:\n```\nif a:\n    b\n    c\n```"),
    ("Write it so:\na:\n  b:\n  c:", "Write it so:\na:\n  b:\n    c:"),
    ("Wait 1.5 seconds.", "Wait 15 seconds."),
    ("要删除缓存", "不要删除缓存"),
    (ADVICE, ADVICE.replace("refund it", "refund half of it")),
    *(
        (f"{ADVICE} Then {one}.", f"{ADVICE} Then {other}.")
        for one, other in [
            ("always retry", "never retry"),
            ("wait 30 seconds", "wait 60 seconds"),
            ("pass -r", "pass -R"),
            ("edit src/a.py", "edit src/b.py"),
            ("use npm", "use pnpm"),
            ("copy left to right", "copy right to left"),
            ("compare with >", "compare with >="),
        ]
    ),
]
SAME = [
    (ADVICE, ADVICE.lower().rstrip(".")),
    (ADVICE, ADVICE.replace(" before ", "\nbefore  ").replace(".", "!")),
    ("Stop. Then run `make`.", "stop. then run `make`"),
    ("Évitez le café.", "e\u0301vitez le cafe\u0301"),
    ("先运行测试。", "先运行测试"),
]


@pytest.mark.parametrize(("one", "other"), DIFFERENT)
def test_a_different_lesson_survives_bank_consolidate_and_the_others_ban(rbank, one, other):
    assert rbank("bank", "--json", stdin=line("a", one, other) + line("b", other)).json["added"] == 3
    rbank("consolidate")
    assert list(contents().values()) == [one, other]
    rbank("bank", "-p", "banned.json", stdin=line("a", one))
    rbank("forget", "a#0", "-p", "banned.json")
    assert rbank("bank", "--json", "-p", "banned.json", stdin=line("a", other)).json["added"] == 1
    rbank("merge", "banned.json")
    assert set(contents().values()) == {other}


@pytest.mark.parametrize(("one", "other"), SAME)
def test_the_same_text_is_skipped_in_its_task_and_consolidated_across_tasks(rbank, one, other):
    banked = rbank("bank", "--json", stdin=line("a", one, other) + line("b", other)).json
    assert (banked["added"], banked["duplicates"]) == (2, 1)
    rbank("consolidate")
    assert contents() == {"a#0": one}


def test_a_title_that_says_something_of_its_own_counts(rbank):
    lessons = reply(("For npm", "Install first."), ("For cargo", "Install first."))
    assert rbank("bank", "-q", "build", "--json", stdin=lessons).json["added"] == 2


def test_a_reply_keeps_lessons_that_differ_in_letter_case(rbank):
    lessons = reply(("Dates", "Write MM."), ("Dates", "Write mm."))
    assert rbank("bank", "-q", "format", "--json", stdin=lessons).json["added"] == 2


@pytest.mark.parametrize("flags", [[], ["-q", "refund an order"], ["--always"]])
def test_add_names_what_a_duplicate_repeats_and_warns_of_a_near_one(rbank, flags):
    first = rbank("add", ADVICE, *flags, "--json").json["memory_id"]
    assert f"duplicate of {first}" in rbank("add", ADVICE.rstrip("."), *flags).out
    near = rbank("add", ADVICE.replace("delivered", "returned"), *flags)
    assert f"{first} is much like it" in near.err
    assert rbank("add", "Pin the version.", *flags).err == ""
    assert len(contents()) == 3
    rbank("forget", first)
    assert f"{first}, which was forgotten" in rbank("add", ADVICE.rstrip("."), *flags).out


def test_consolidate_lists_near_lessons_and_keeps_them(rbank):
    rbank("bank", stdin=line("a", ADVICE) + line("b", ADVICE.replace("the card", "the same card")))
    result = rbank("consolidate", "--json").json
    assert [[each["memory_id"] for each in group] for group in result["near"]] == [["a#0", "b#0"]]
    assert result["after"] == 2


@pytest.mark.parametrize(
    ("one", "other", "listed"),
    [
        ("Set the timeout to 30 seconds.", "Set the timeout to 60 seconds.", True),
        ("Do not run the tests in parallel.", "Run tests in parallel.", True),
        ("Enable the cache in CI.", "Disable the cache in CI.", True),
        ("Build with `MODE=fast` set.", "Build with `MODE=safe` set.", True),
        ("In CI, squash the commits.", "In CI, never squash the commits.", True),
        ("Install `asgiref` before the tests.", "Install `pytz` before the tests.", False),
        ("Do not edit src/a.py by hand.", "Do not edit src/b.py by hand.", False),
        ("Install packages with pnpm.", "Install packages with pnpm, not npm.", False),
        ("Run the linter before you push.", "Never forget to run the linter before you push.", False),
        (
            "For the most played song, take the maximum.",
            "For the least played song, take the minimum.",
            False,
        ),
        ("On Linux, set the pool of workers to 8.", "On Windows, set the pool of workers to 2.", False),
        ("Never run the tests in CI.", "Run the tests in parallel.", False),
        ("If `lxml` is missing, install `lxml`.", "If `toml` is missing, install `toml`.", False),
        ("The total was 120 and not 100, so add it up.", "The total was 75 and not 60, so add it up.", False),
    ],
)
def test_what_is_listed_as_a_contradiction(rbank, one, other, listed):
    rbank("bank", stdin=line("a", one) + line("b", other))
    assert bool(rbank("consolidate", "--json").json["contradictions"]) == listed


def groups_for_a_model(rbank):
    command = shlex.join([sys.executable, "-c", "pass"])
    return rbank("consolidate", "--dry-run", "--json", "--model-command", command).json["for_model"]


@pytest.mark.parametrize(("seconds", "groups"), [(30, 1), (60, 0)])
def test_a_model_is_never_asked_to_merge_different_facts(rbank, seconds, groups):
    rbank(
        "bank",
        stdin=line("a", f"{ADVICE} Wait 30 seconds.") + line("b", f"{ADVICE} Allow {seconds} seconds."),
    )
    assert len(groups_for_a_model(rbank)) == groups


def test_consolidate_keeps_every_trigger_and_project_and_leaves_obstacles_alone(rbank):
    kinds = [
        {},
        {"project": "shop"},
        {"always": True, "project": "shop"},
        {"always": True, "project": "blog"},
        {"on_error": [{"error": "refused", "call": ""}]},
        {"always": True, "project": "shop", "obstacle": "x", "lesson_key": "a" * 12},
        {"always": True, "project": "shop", "obstacle": "y", "lesson_key": "b" * 12},
    ]
    rbank("bank", stdin="".join(tagged(f"t{at}", ADVICE, **tags) for at, tags in enumerate(kinds)))
    before = Path("pool.json").read_bytes()
    assert groups_for_a_model(rbank) == []
    rbank("consolidate")
    assert len(load()["items"]) == len(kinds)
    assert Path("pool.json").read_bytes() == before
