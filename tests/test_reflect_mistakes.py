"""Repeated mistakes, and which errors count as the same."""

import json
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rbank.reflect.error_groups import failure_of, group_errors
from rbank.reflect.inputs import RunError, RunFacts
from rbank.reflect.mistakes import repeated_mistakes
from tests.episode_makers import lines, named, report_on

MISSING = "bash: pytest: command not found"
ADVICE = "Use `uv run pytest` in place of `pytest`"
SECRET = "ghp_" + "a1B2" * 9


def run(day, **fields):
    when = f"2026-03-{day:02}T10:00:00+00:00"
    return {"id": f"day-{day}", "outcome": "unknown", "task_type": "shop", "occurred_at": when, **fields}


def failed(day, message=MISSING, **fields):
    return run(day, errors=[{"tool": "Bash", "message": message}], **fields)


def met(day, steps=1, advice=None, **fields):
    meeting = {
        "obstacle": "missing pytest",
        "error": MISSING,
        "call": "pytest",
        "tried": "pytest",
        "steps": steps,
    }
    if advice:
        meeting["remedies"] = [{"how": "instead", "keys": ["uv run"], "advice": advice, "proven": True}]
    return failed(day, obstacles=[meeting], **fields)


def history():
    """The third run finds the remedy."""
    return [met(1, 2), run(2), met(3, 4, ADVICE), met(4, 3), run(5), run(6)]


def tallies(mistake):
    return [(mistake[side]["met"], mistake[side]["runs"]) for side in ("before", "after", "given")]


def from_pool(rbank):
    [mistake] = rbank("reflect", "--json").json["repeated_mistakes"]
    return mistake


def test_a_mistake_is_counted_before_and_after_its_remedy_whatever_the_order(rbank):
    elsewhere = run(7, task_type="blog")
    [mistake] = report_on(rbank, [elsewhere, *reversed(history())])["repeated_mistakes"]
    assert (mistake["name"], mistake["project"]) == ("pytest: command not found", "shop")
    assert (mistake["runs"], mistake["steps"], mistake["examples"]) == (3, 9, ["day-4", "day-3", "day-1"])
    assert (mistake["remedy"], mistake["lesson"]) == (f"{ADVICE}.", None)
    assert tallies(mistake) == [(2, 3), (1, 3), (0, 0)]


def test_a_selection_narrows_the_counts_and_keeps_the_remedy(rbank):
    [mistake] = report_on(rbank, [*history(), met(7)], "--since", "2026-03-04")["repeated_mistakes"]
    assert (mistake["runs"], mistake["steps"], mistake["remedy"]) == (2, 4, f"{ADVICE}.")
    assert tallies(mistake) == [(0, 0), (2, 4), (0, 0)]


def test_the_pools_lesson_is_named_with_the_runs_that_had_it(rbank, project):
    rbank("bank", stdin=lines(history()))
    [item] = json.loads((project / "pool.json").read_text())["items"]
    id, key = item["memory_id"], item["tags"]["lesson_key"]
    later = [
        met(7, lessons_used=[id]),
        run(8, lessons_used=["renamed#0"], lesson_keys={"renamed#0": key}),
        run(9, lessons_withheld=[id], lesson_keys={id: key}),
        run(10, lessons_used=[id], lesson_keys={id: "another"}),
    ]
    rbank("bank", stdin=lines(later))
    mistake = from_pool(rbank)
    assert mistake["lesson"] == {"memory_id": id, "state": "live"}
    assert tallies(mistake) == [(2, 3), (2, 7), (1, 2)]

    rbank("forget", id)
    mistake = from_pool(rbank)
    assert (mistake["lesson"]["state"], mistake["remedy"]) == ("forgotten", None)


def test_a_risky_remedy_is_marked(rbank):
    episodes = [met(day, advice="Use `sudo pytest` in place of `pytest`") for day in (1, 2)]
    assert "Risky, so read it first: Use `sudo" in rbank("reflect", "-", stdin=lines(episodes)).out
    rbank("bank", stdin=lines(episodes))
    mistake = from_pool(rbank)
    assert (mistake["needs_review"], mistake["lesson"]["state"]) == (True, "proposed")


def test_a_typed_lesson_counts_from_when_it_was_added(rbank):
    future = failed(3) | {"occurred_at": "2999-01-01T00:00:00+00:00"}
    rbank("bank", stdin=lines([failed(1), run(2), future]))
    rbank("add", "Run the tests with tox.", "--on-error", MISSING)
    mistake = from_pool(rbank)
    assert mistake["remedy"] == "Run the tests with tox."
    assert tallies(mistake) == [(1, 2), (1, 1), (0, 0)]


def test_runs_with_only_errors_fall_back_on_signatures():
    episodes = [failed(1, "No module named 'boto3'"), failed(2, "No module named 'psycopg2'")]
    episodes += [failed(3, "ModuleNotFoundError: No module named 'boto3'", task_type="blog")]
    episodes += [failed(day, "AssertionError: 1 != 2") for day in (4, 5)]
    [mistake] = repeated_mistakes(episodes)
    assert "boto3" in mistake.name
    assert (mistake.runs, mistake.steps, mistake.project, mistake.before) == (2, 2, None, None)


def test_a_bare_error_joins_the_obstacle_that_it_is():
    [mistake] = repeated_mistakes([failed(1), met(2, 3, ADVICE)])
    assert (mistake.runs, mistake.steps, mistake.before.met) == (2, 4, 2)


def test_one_run_makes_no_repeated_mistake():
    assert repeated_mistakes([met(1, 9, ADVICE), met(1, 9, ADVICE)]) == []


def test_transcripts_are_searched_for_remedies(rbank, project):
    def ran(command, output):
        function = {"name": "bash", "arguments": json.dumps({"command": command})}
        call = {"role": "assistant", "tool_calls": [{"id": "c", "type": "function", "function": function}]}
        return [call, {"role": "tool", "tool_call_id": "c", "content": output}]

    for name in ("cart", "login"):
        task = {"role": "user", "content": f"Mend the {name} page."}
        steps = ran("pytest", MISSING) + ran("uv run pytest", "3 passed in 0.1s")
        (project / f"{name}.json").write_text(json.dumps([task, *steps]))
    [mistake] = rbank("reflect", "cart.json", "login.json", "--json").json["repeated_mistakes"]
    assert "`uv run pytest`" in mistake["remedy"]
    assert tallies(mistake) == [(1, 1), (1, 1), (0, 0)]


def test_every_format_tells_a_mistake_once_and_a_gate_still_trips(rbank, project):
    stdin = lines(history())
    plain = rbank("reflect", "-", "--html", "page.html", "--fail-on", "recurring_error", stdin=stdin)
    assert plain.code == 1
    markdown = rbank("reflect", "-", "--markdown", stdin=stdin).out
    for text in (plain.out, markdown, (project / "page.html").read_text()):
        assert text.count("command not found") == 1
        assert text.index("Repeated mistakes") < text.index("uv run pytest") < text.index("Task types")


def test_secrets_in_a_mistake_are_masked(rbank):
    advice = f"Use `TOKEN={SECRET} pytest` in place of `pytest`"
    episodes = [
        met(1, advice=advice),
        met(2),
        *(failed(day, f"access denied for {SECRET}") for day in (3, 4)),
    ]
    mistakes = report_on(rbank, episodes)["repeated_mistakes"]
    assert len(mistakes) == 2
    assert SECRET[:8].lower() not in json.dumps(mistakes).lower()


@pytest.mark.parametrize("obstacles", ["text", [1], [{"obstacle": 3}], {"a": 1}])
def test_unreadable_obstacles_do_not_cost_the_report(rbank, obstacles):
    assert report_on(rbank, [run(1, obstacles=obstacles, commands=7), run(2)])["repeated_mistakes"] == []


def test_the_function_does_not_load_numpy():
    code = "import sys, rbank.reflect.mistakes; print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


@pytest.mark.parametrize(
    "pair",
    [
        ("No module named 'boto3'", "No module named 'psycopg2'"),
        ("a.py:1:1: E501 too long", "a.py:1:1: E402 too long"),
        ("request gave HTTP 404", "request gave HTTP 503"),
    ],
)
def test_errors_that_differ_in_a_name_or_a_status_recur_apart(rbank, pair):
    episodes = [failed(day, pair[day % 2]) for day in range(1, 7)]
    found = named(report_on(rbank, episodes)["patterns"], "recurring_error")
    assert [each["counts"]["runs"] for each in found.values()] == [3, 3]


WORDS = ["HTTP", "error:", "404", "503", "17", "9", "3fa85f64-5717", "deadbeef", "boto3", "a.py:3:", "line"]


@settings(derandomize=True, database=None, deadline=None)
@given(st.lists(st.lists(st.sampled_from(WORDS), max_size=3).map(" ".join), max_size=30))
def test_errors_share_a_group_only_with_their_signature(messages):
    errors = tuple(RunError(message) for message in messages)
    groups = group_errors([RunFacts("run", "unknown", errors=errors)])
    assert len(groups) == len({failure_of(message).signature for message in messages})
    for group in groups:
        assert {failure_of(error.message).signature for error in group.errors} == {group.failure.signature}
