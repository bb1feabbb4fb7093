import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rbank.errors import NoLessonError
from rbank.replies.parse import parse_reply, read_verdict
from rbank.system.files import read_text
from tests.pools import quick, reply

ONE = reply(("Warm the cache", "Load it before timing."))
DRAFT = reply(("Rough", "A draft."))
WANTED = [("Warm the cache", "Load it before timing.")]
AS_JSON = '{"Title": "Warm the cache", "Content": ["Load it before timing."]}'


def pairs(text):
    return [(lesson.title, lesson.content) for lesson in parse_reply(text).lessons]


@pytest.mark.parametrize(
    "text",
    [
        ONE,
        "**Title**: Warm the cache\n**Content**: Load it before timing.",
        "1. **Title:** Warm the cache\n   - **Content:** Load it before timing.",
        "### 🧠 Memory Item #1 - Warm the cache\n**Content:**\nLoad it before timing.",
        "**Lesson 1: Warm the cache**\nContent: Load it before timing.",
        "# Elemento 1\n## Título: Warm the cache\n## Contenido: Load it before timing.",
        f"<thinking>{DRAFT}```\n</thinking>{ONE}",
        f"{DRAFT}Hm.</think>\n{ONE}",
        f"Thinking...\n{DRAFT}...done thinking.\n{ONE}",
        f"<|channel|>analysis<|message|>{DRAFT}<|channel|>final<|message|>{ONE}",
        f"Here:\n```\n{ONE}```\nThat is all.",
        f"~~~markdown\n{ONE}",
        f"{ONE}```",
        f"<answer>{ONE.strip()}</answer>",
        f"Hm. <think>{DRAFT}</think>{ONE}",
        f"{DRAFT}That will do. </think>\n{ONE}",
        f"{DRAFT}Too vague. Final answer:\n\n{ONE}",
        "> *Title:* Warm the cache\n> *Content:* Load it before timing.",
        "<title>Warm the cache</title><content>Load it before timing.</content>",
        f"{ONE}**Note:** I only extracted one item.\n\n- It was a short run.",
        json.dumps(ONE),
        json.dumps({"choices": [{"message": {"tool_calls": [{"function": {"arguments": AS_JSON}}]}}]}),
        f"{ONE}## Summary\nOne lesson.",
        f"{ONE}I hope this helps!\n\nStatus: success",
        f"{ONE}# Memory Item 2\n## Title Cut\n## Content Delete it only if",
        f"{ONE}# Memory Item 2\n## Title Cut\n## Content Run:\n```sh\nrm -rf",
        "## Title [short title]\n## Content [one to three sentences]\n" + ONE,
        f'Sure: {{"lessons": [{AS_JSON}]}} Done.',
        f'[{AS_JSON}, {{"title": "Cut", "content": "Half a',
        json.dumps(
            {"candidates": [{"content": {"parts": [{"text": DRAFT, "thought": True}, {"text": ONE}]}}]}
        ),
        json.dumps({"output": [{"type": "reasoning"}, {"type": "message", "content": [{"text": ONE}]}]}),
        json.dumps({"message": {"content": ONE + DRAFT}, "done_reason": "length"}),
        json.dumps([{"type": "system"}, {"type": "result", "result": ONE}]),
    ],
)
def test_each_kind_of_deviation(text):
    assert pairs(text) == WANTED


@pytest.mark.parametrize(
    "content",
    [
        "Strip all up to </think> and any `<think>` too.",
        "Send:\nContent-Type: text/plain\n- Title: the page's own",
        "Like so:\n```\n<think>\n## Title x\n---\n```\nThen stop.",
        "First this.\n\n### Title case\nThen that.",
        "- one\n- two",
        "Split on <think>.*?</think>",
        "Run:\n# the packages first\nnpm ci\n\n## Example\nmake",
        "Start with\n---\ntitle: x\n---\nand then the body.",
        "Check stock.\n\nIf you need more than 100 rows, use the cursor.",
        "Steps:\nItem 1: open it\nItem 2: close it",
    ],
)
@pytest.mark.parametrize("wrapper", ["{}", "```markdown\n{}```", "````\n{}````"])
def test_content_that_looks_like_structure_is_kept(content, wrapper):
    assert pairs(wrapper.format(reply(("Odd", content), *WANTED))) == [("Odd", content), *WANTED]


def test_items_in_fences_of_their_own():
    assert pairs(f"```\n{DRAFT}```\nAnd:\n```\n{ONE}```") == [("Rough", "A draft."), *WANTED]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        (f"<think>{DRAFT}", "thinking"),
        ("## Title Only that", "both a title and a content"),
        ("## Title <the title>\n## Content <the lesson>", "template"),
        ('{"error": {"message": "quota used up"}}', "quota used up"),
        ("I ran the tests.", "gone on with the task"),
    ],
)
def test_an_unreadable_reply_says_why(text, cause):
    with pytest.raises(NoLessonError, match=cause):
        parse_reply(text)


def test_no_lessons_is_an_answer():
    assert parse_reply("Thoughts: fine.\n**Status:** Failure\n\nNo lessons.")[:2] == ([], "failure")


@pytest.mark.parametrize("text", ["Status: <success or failure>", "Status: success or failure", "A success."])
def test_a_verdict_must_be_plain(text):
    assert read_verdict(text) is None


PIECES = [
    "# Memory Item 1",
    "## Title",
    "**Content:**",
    "```",
    "```py",
    "~~~",
    "<think>",
    "</think>",
    "---",
    '{"',
    "\n",
    "\n",
    " x",
]


@quick
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=5), max_size=40))
def test_any_text_gives_whole_lessons_or_a_reason(pieces):
    with suppress(NoLessonError):
        assert all(title and content for title, content in pairs("".join(pieces)))


def test_every_corpus_reply(corpus):
    for name, expected in json.loads(read_text(corpus / "replies/expected.json")).items():
        found = []
        with suppress(NoLessonError):
            found = [lesson.to_json() for lesson in parse_reply(read_text(corpus / "replies" / name)).lessons]
        assert found == expected, name
