"""Does memory help? Verdicts, and the evidence behind them."""

import json
import shlex

import pytest

from rbank.pool.store import open_store
from rbank.reflect.memory.lookup import evidence_by_key
from tests.episode_makers import lines, report_on, runs


def trial(ids, given, withheld, holdout=0.5, **fields):
    """`given` and `withheld` are each so many successes and failures."""
    return runs(*given, lessons_used=ids, holdout=holdout, **fields) + runs(
        *withheld, lessons_withheld=ids, holdout=holdout, **fields
    )


def by_id(report):
    return {lesson["memory_id"]: lesson for lesson in report["lessons"]}


def item(memory_id, key, **tags):
    return {"memory_id": memory_id, "type": "memory_item", "text": key, "tags": {"lesson_key": key, **tags}}


def test_verdicts(rbank):
    episodes = trial(["bad#0"], (20, 40), (45, 15)) + trial(["good#0"], (45, 15), (20, 40))
    report = report_on(rbank, episodes + trial(["idle#0"], (31, 29), (29, 31)))
    assert [(each["memory_id"], each["verdict"], each["command"]) for each in report["lessons"]] == [
        ("bad#0", "hurts", "rbank feedback bad#0 harmful"),
        ("good#0", "helps", None),
        ("idle#0", "not enough evidence", None),
    ]
    assert by_id(report)["bad#0"]["size"]["value"] == pytest.approx(-25 / 60)
    assert (report["memory"]["verdict"], report["memory"]["counts"]["runs_with"]) == (
        "not enough evidence",
        180,
    )


def test_a_verdict_allows_for_how_many_lessons_were_tested(rbank):
    lucky = trial(["lucky#0"], (38, 22), (23, 37))
    alone = by_id(report_on(rbank, lucky))["lucky#0"]
    assert alone["verdict"] == "helps"

    idle = [run for number in range(30) for run in trial([f"idle-{number}#0"], (5, 5), (5, 5))]
    among_many = by_id(report_on(rbank, lucky + idle))["lucky#0"]
    assert among_many["p_value"] == alone["p_value"]
    assert among_many["q_value"] == pytest.approx(31 * alone["p_value"])
    assert among_many["verdict"] == "not enough evidence"


@pytest.mark.parametrize("holdout", [None, 0, 1])
def test_only_a_holdout_earns_a_verdict(rbank, holdout):
    report = report_on(rbank, trial(["bad#0"], (5, 95), (95, 5), holdout))
    for entry in (report["memory"], *report["lessons"]):
        assert (entry["verdict"], entry["basis"]) == ("not enough evidence", "observed")
        assert entry["size"]["value"] == pytest.approx(-0.9)


def test_observed_runs_stay_out_of_a_trial(rbank):
    episodes = trial(["a#0"], (10, 10), (10, 10)) + runs(0, 200, lessons_used=["a#0"]) + runs(200)
    [lesson] = report_on(rbank, episodes)["lessons"]
    assert (lesson["basis"], lesson["size"]["value"], lesson["observed"]["size"]["value"]) == (
        "randomised",
        0,
        -1,
    )


def test_different_chances_of_a_holdout_do_not_make_an_effect(rbank):
    episodes = trial(["a#0"], (162, 18), (18, 2), 0.1) + trial(["a#0"], (30, 70), (30, 70), 0.5)
    assert report_on(rbank, episodes)["memory"]["size"]["value"] == pytest.approx(0)


def test_one_draw_for_all_trials_of_a_task_counts_once(rbank):
    episodes = []
    for task in range(3):
        episodes += trial(["a#0"], (0, 30), (0, 0), task_id=f"given-{task}")
        episodes += trial(["a#0"], (0, 0), (30, 0), task_id=f"withheld-{task}")
    assert report_on(rbank, episodes)["lessons"][0]["verdict"] == "not enough evidence"


def test_lessons_that_travel_together_share_a_verdict(rbank):
    episodes = trial(["a#0", "b#0"], (20, 40), (45, 15))
    lessons = by_id(report_on(rbank, episodes))
    assert [(each["verdict"], each["shared_with"]) for each in lessons.values()] == [
        ("hurts", ["b#0"]),
        ("hurts", ["a#0"]),
    ]
    assert "share a verdict" in rbank("reflect", "-", stdin=lines(episodes)).out


def test_a_companion_is_cleared_by_the_runs_that_it_had_alone(rbank):
    episodes = trial(["bad#0", "idle#0"], (30, 70), (75, 25)) + trial(["bad#0"], (15, 35), (38, 12))
    lessons = by_id(report_on(rbank, episodes + trial(["idle#0"], (37, 13), (37, 13))))
    assert (lessons["bad#0"]["verdict"], lessons["idle#0"]["verdict"]) == ("hurts", "not enough evidence")
    assert "bad#0, which explains" in lessons["idle#0"]["message"]


def test_leakage_is_reported_apart(rbank):
    report = report_on(rbank, trial(["login#0"], (60, 0), (5, 55), task_id="login"))
    assert [(each["name"], each["counts"]["runs"]) for each in report["leakage"]] == [("login#0", 60)]
    for entry in (report["memory"], *report["lessons"]):
        assert (entry["verdict"], entry["counts"]["runs_with"]) == ("not enough evidence", 0)


def test_evidence_follows_renames_and_merges(rbank, project):
    episodes = trial(["a#7"], (5, 15), (15, 5), lesson_keys={"a#7": "kept"}) + trial(
        ["b#0"], (5, 15), (15, 5)
    )
    episodes += trial(["a#0"], (3, 0), (3, 0), lesson_keys={"a#0": "stranger"})
    episodes += runs(4, lessons_used=["a#0"], task_id="b")
    pool = {
        "items": [item("a#0", "kept", sources=[{"task_id": "b"}]), item("unused#0", "unused")],
        "episodes": episodes,
        "curation": {
            "marks": {"old": {"state": "merged", "into": "kept", "memory_id": "b#0", "revision": 1}}
        },
    }
    (project / "pool.json").write_text(json.dumps(pool))
    lessons = by_id(rbank("reflect", "--json").json)
    assert {name: each["counts"]["runs_with"] for name, each in lessons.items()} == {
        "a#0": 40,
        "a#0@stranger": 3,
    }
    by_key = evidence_by_key([open_store("pool.json").read()])
    evidence = by_key["kept"]
    assert (evidence.verdict, evidence.counts["own_task_runs"]) == ("hurts", 4)
    assert "unused" not in by_key


def test_the_command_for_a_harmful_lesson_works_and_clears_the_gate(rbank, project):
    pool = {"items": [item("it's bad#0", "key")], "episodes": trial(["it's bad#0"], (20, 40), (45, 15))}
    (project / "my pool.json").write_text(json.dumps(pool))
    reflect = ("reflect", "-p", "my pool.json", "--json", "--fail-on", "lesson_hurts")
    before = rbank(*reflect)
    assert before.code == 1
    assert rbank(*shlex.split(before.json["lessons"][0]["command"])[1:]).code == 0
    after = rbank(*reflect)
    assert (after.code, after.json["lessons"][0]["state"]) == (0, "blocked")
