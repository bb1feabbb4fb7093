"""A model says when each of its lessons is to be given, and the run must bear it out."""

import json

import pytest

from rbank.replies.kinds import Kind
from rbank.replies.parse import parse_reply
from tests.made_up_runs import agent, fail, messages, ok, session, trial, user
from tests.pools import load
from tests.scripted_server import ScriptedServer

MISSING = "bash: line 1: pytest: command not found"
LINT = "src/a.py:3:1: E501 Line too long (120 > 88)\nsrc/a.py:9:5: T201 `print` found"
TURNS = (
    user("Add a discount field"),
    fail("pytest -q", f"preparing the sandbox\n{MISSING}"),
    fail("rg discount", "bash: line 1: rg: command not found"),
    fail("ruff check .", LINT),
    ok("uv run pytest -q", "ConnectionError: retried once\n3 passed"),
    agent("Done."),
)


def item(kind, content="Run `uv run pytest`, since pytest is not on the path."):
    return (
        f"# Memory Item 1\n## Title Use uv\n## Description For tests.\n## Kind {kind}\n## Content {content}\n"
    )


@pytest.fixture
def tags_from(rbank):
    def extract(reply, *flags, stdin=""):
        files = () if stdin else (session("s1", *TURNS),)
        with ScriptedServer([reply]) as server:
            result = rbank("extract", *files, "--outcome", "success", *server.flags, *flags, stdin=stdin)
        (line,) = result.lines
        (lesson,) = line["items"]
        assert lesson["tags"].pop("episode") == line["episodes"][0]["id"]
        if "support" in lesson["tags"]:
            assert lesson["tags"].pop("support") == [line["episodes"][0]["id"]]
        return lesson["tags"]

    return extract


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("## Title T\n## Content Do it.", Kind()),
        ("## Title T\n## Kind standing\n## Content Do it.", Kind("standing")),
        ("## Title T\n## Content Do it.\n## Kind\nStanding\n\nHope this helps!", Kind("standing")),
        (
            "**Title:** T\n**Kind:** error: `rg: not found`\n**Content:** Do it.",
            Kind("error", "rg: not found"),
        ),
        (
            "## Title T\n## Kind error\n```text\nrg: not found\n```\n## Content Do it.",
            Kind("error", "rg: not found"),
        ),
        ("## Title T\n## Kind project-wide\n## Content Do it.", Kind()),
        ("## Title T\n## Kind <task, standing, or error: the line>\n## Content Do it.", Kind()),
        ("<title>T</title><kind>standing</kind><content>Do it.</content>", Kind("standing")),
        ('{"title": "T", "Kind": "standing", "content": "Do it."}', Kind("standing")),
        ('{"title": "T", "kind": "error", "error": "no rg", "content": "Do it."}', Kind("error", "no rg")),
    ],
)
def test_the_kind_is_read_and_is_no_part_of_the_lesson(text, kind):
    reply = parse_reply(text)
    assert ([lesson[:3] for lesson in reply.lessons], reply.kinds) == ([("T", "", "Do it.")], [kind])


@pytest.mark.parametrize(
    "text",
    [
        "Title: T\nContent: Set:\nkind: Deployment",
        "## Title T\n## Content Set:\n## Kind of thing\nDeployment",
    ],
)
def test_a_content_may_speak_of_kinds(text):
    assert parse_reply(text).lessons[0].content.endswith("Deployment")


def test_a_task_lesson_has_no_tags_of_kind(tags_from):
    assert tags_from(item("task")) == {}


def test_a_standing_lesson_belongs_to_the_project(tags_from):
    tags = tags_from(item("standing"))
    assert tags.pop("learned_at").startswith("2026-09-01")
    assert tags == {"always": True, "project": "shop", "found": "model"}


@pytest.mark.parametrize(
    ("quote", "line", "call"),
    [
        ('"pytest: command not found"', MISSING, "pytest"),
        ("preparing the sandbox", MISSING, "pytest"),
        ("T201 `print` found", "src/a.py:9:5: T201 `print` found", "ruff check"),
    ],
)
def test_an_error_lesson_gets_the_steps_own_line(tags_from, quote, line, call):
    tags = tags_from(item(f"error: {quote}"))
    assert (tags["on_error"], "always" in tags) == ([{"error": line, "call": call}], False)


@pytest.mark.parametrize(
    "quote", ["", "found", "command not found", "No module named yaml", "ConnectionError: retried once"]
)
def test_a_quote_that_names_no_one_failure_gives_a_task_lesson(tags_from, quote):
    assert tags_from(item(f"error: {quote}")) == {}


@pytest.mark.parametrize("kind", ["task", "standing", f"error: {MISSING}"])
def test_risky_advice_is_only_proposed(tags_from, kind):
    assert tags_from(item(kind, "Commit with `git commit --no-verify`."))["proposed"] is True


@pytest.mark.parametrize(("flags", "proposed"), [((), True), (("--trust-user",), False)])
def test_a_customers_run_only_proposes_a_standing_lesson(rbank, tags_from, flags, proposed):
    run = json.dumps(messages(*TURNS))
    assert ("proposed" in tags_from(item("standing"), *flags, stdin=run)) == proposed
    assert ("own preferences" in rbank("extract", "--print-prompt", *flags, stdin=run).out) == proposed


def test_contrast_keeps_the_kind(tags_from):
    runs = json.dumps([trial(1, number, number, *TURNS) for number in (0, 1)])
    tags = tags_from(item(f"error: {MISSING}"), "--contrast", stdin=runs)
    assert tags["on_error"][0]["error"] == MISSING and len(tags["contrasted"]) == 2


@pytest.mark.parametrize(("kind", "in_use"), [("standing", 0), (f"error: {MISSING}", 1)])
def test_a_reply_without_its_run_sets_no_trigger_in_use(rbank, kind, in_use):
    assert rbank("bank", "-q", "add a field", stdin=item(kind)).code == 0
    assert ["on_error" in each["tags"] for each in load()["items"]] == [False] * in_use
