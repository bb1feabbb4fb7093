"""Which sentences count as rules, facts and failures."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rbank.distill import cues
from rbank.distill.rules import rules_in
from rbank.text.prose import opening, sentences, shorten


@pytest.mark.parametrize(
    "rule",
    [
        "Never touch the schema.",
        "Please don't add dependencies, e.g. lodash.",
        "don’t push to main",
        "Always run `make test. all` before committing.",
        "Always pass the tenant id.",
        "The public API must stay the same in v2.1.0.",
        "Whatever happens, do not delete data/raw.",
        "IMPORTANT: never log the user's email.",
        "**Do not** edit generated files.",
        "Use pnpm, not npm.",
        "Keep the diff small.",
        "Only change files under src/.",
        "No new dependencies.",
        "No emojis.",
        "All changes need tests.",
        "The output should be JSON.",
        "Leave the tests alone.",
        "The billing module is off limits.",
        "I don't want any mocks here.",
        "Fix it without changing the signature.",
        "Make sure the export stays sorted.",
        "不要修改数据库。",
    ],
)
def test_a_rule_is_kept_whole(rule):
    assert list(rules_in(f"The import is slow. {rule}\n\nThanks.")) == [rule]


@pytest.mark.parametrize(
    "text",
    [
        "Should we never cache this?",
        "Why does it always fail",
        "The job never finishes.",
        "It always worked before.",
        "Never mind.",
        "I don't know what happened.",
        "Don't worry about it.",
        "No problem.",
        "That must have been the cache.",
        "```\n# Never call this twice\nDo not edit: generated\nx = 1\n```",
        "ValueError: the port must be a number",
        "2027-01-02 09:00:01 WARN do not use this endpoint",
        "error: lifetime must be valid here",
        "    raise ValueError('must not be empty')",
        "// never null",
        "> Always use tabs.",
        "I get this error: name must not be empty.",
        'The banner reads "Do not refresh this page" and hangs.',
        "Fix these:\n\n## Review\n\n" + "The parser should not guess. " * 60,
    ],
)
def test_what_is_not_a_rule(text):
    assert list(rules_in(text)) == []


@pytest.mark.parametrize(
    ("text", "rules"),
    [
        ("Never touch the schema\nunless I say so.", ["Never touch the schema unless I say so."]),
        (
            "Go on. Do not:\n- touch the schema\n- rename it",
            ["Do not: touch the schema", "Do not: rename it"],
        ),
        ("## Never\n1. force push", ["Never: force push"]),
        ("Constraints:\n- Python 3.9\n- one file", ["Python 3.9", "one file"]),
        ("Never run:\n```sh\ngit clean -fdx\n```", ["Never run: `git clean -fdx`"]),
        ("\n    Port the tool.\n    Do not use threads.\n", ["Do not use threads."]),
        ("# Spec\n" + "It reads rows. " * 90 + "\n\nOutput must be UTF-8.", ["Output must be UTF-8."]),
    ],
)
def test_a_rule_keeps_the_words_that_bind_it(text, rules):
    assert list(rules_in(text)) == rules


@pytest.mark.parametrize(
    ("cue", "sentence", "marked"),
    [
        (cues.FAILURE, "Raising the timeout didn't work.", True),
        (cues.FAILURE, "It did not hang but the upload failed.", True),
        (cues.FAILURE, "The run ended and no error occurred.", False),
        (cues.FAILURE, "None of the tests failed.", False),
        (cues.FAILURE, "12 passed and 0 failed in all.", False),
        (cues.FAILURE, "Tell me if the build failed.", False),
        (cues.FAILURE, "It now retries failed requests twice.", False),
        (cues.FACT, "It turns out the cache is per process.", True),
        (cues.FACT, "Important: staging has no replica.", True),
        (cues.FACT, "The order is not important here.", False),
        (cues.FACT, "Is the order important to you?", False),
        (cues.DECISION, "We decided to keep SQLite.", True),
        (cues.OPEN, "We still need to migrate the archive.", True),
    ],
)
def test_cues(cue, sentence, marked):
    assert (cue.may_be_in(sentence) and cue.marks(sentence)) is marked


def test_values():
    sentence = "Commit 4f2a9c1 moves eu-west-1 to port 8443 with MAX_CONN, in a 12-byte fetchV2 call."
    assert cues.values_in(sentence) == {"4f2a9c1", "eu-west-1", "8443", "MAX_CONN"}


def test_a_secret_is_masked_before_it_is_cut():
    key = "-----BEGIN PRIVATE KEY-----\n" + ("Ab3d" * 16 + "\n") * 31 + "-----END PRIVATE KEY-----"
    for padding in range(0, 120, 7):
        assert "ghp_" not in opening(f"{key}{' ' * padding} ghp_{'a1B2' * 9} " + "word " * 999, 200)


PIECES = ["Never", "x", ".", ":", "?", "\n", "\n\n", " ", "    ", "- ", "```", "`", "## ", "**", "e.g.", "。"]


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3)).map("".join), st.integers(-2, 60))
def test_any_text_splits_into_single_lines(text, limit):
    assert all(each.text and "\n" not in each.text for each in sentences(text))
    assert all("\n" not in rule for rule in rules_in(text))
    assert len(shorten(text, limit)) <= max(limit, 0)


def test_giving_up_is_a_failure_and_an_empty_search_is_not():
    assert cues.FAILURE.marks("I tried caching, but it made no difference.")
    assert cues.FAILURE.marks("I couldn't install the driver.")
    assert not cues.FAILURE.marks("I couldn't find any other callers.")
