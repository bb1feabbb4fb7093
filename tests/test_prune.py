"""`rbank prune`, and the evidence that it goes by."""

import json
import os
import subprocess

import pytest

from rbank import Bank
from tests.episode_makers import lines, report_on, runs


def drawn(rates):
    """Runs with a draw for each of two lessons. `rates` are successes in 40, by the lessons given."""
    episodes = []
    for used, successes in rates.items():
        withheld = [name for name in ("a#0", "b#0") if name not in used]
        episodes += runs(successes, 40 - successes, lessons_used=used, lessons_withheld=withheld, holdout=0.5)
    return episodes


A_HURTS = {(): 32, ("a#0",): 12, ("b#0",): 32, ("a#0", "b#0"): 12}


def learned(task, content):
    lesson = {"content": content, "tags": {"always": True}}
    return json.dumps({"task_id": task, "items": [lesson]}) + "\n"


def given(rbank):
    return rbank("inject", "--standing", "--json").json["used"]


def test_a_harmful_lesson_goes_with_its_reason_and_comes_back(rbank, project):
    lessons = learned("a", "Skip the tests.") + learned("b", "Read the log.")
    rbank("bank", stdin=lessons + lines(drawn(A_HURTS)))
    before = (project / "pool.json").read_text()
    assert rbank("prune", "--dry-run", "--json").json["pruned"] == ["a#0"]
    assert (project / "pool.json").read_text() == before

    assert "30% succeed with it and 80% without" in rbank("prune").out
    rbank("bank", stdin=lessons)
    assert given(rbank) == ["b#0"]
    assert "It hurts" in rbank("show", "a#0").out
    assert [each["memory_id"] for each in rbank("list", "--state", "pruned", "--json").json] == ["a#0"]
    assert rbank("prune", "--json").json["pruned"] == []
    assert rbank("reflect", "--fail-on", "lesson_hurts").code == rbank("validate", "--strict").code == 0

    assert rbank("prune", "--undo", "--json").json["restored"] == ["a#0"]
    assert json.loads((project / "pool.json").read_text())["items"] == json.loads(before)["items"]


def test_a_users_rule_needs_consent(rbank):
    rbank("add", "--always", "Skip the tests.", "--task-id", "a")
    rbank("bank", stdin=lines(drawn(A_HURTS)))
    unasked = rbank("prune", "--json")
    assert (unasked.json["pruned"], unasked.json["needs_consent"]) == ([], ["a#0"]) and "--yes" in unasked.err
    assert Bank().prune(confirm=lambda case: False).pruned == []
    assert given(rbank) == ["a#0"]
    assert rbank("prune", "--yes", "--json").json["pruned"] == ["a#0"]
    rbank("review", "--accept", "a#0")
    assert given(rbank) == ["a#0"]


def test_two_lessons_that_each_hurt_are_both_blamed(rbank):
    report = report_on(rbank, drawn({(): 38, ("a#0",): 22, ("b#0",): 22, ("a#0", "b#0"): 6}))
    assert [(each["verdict"], each["is_its_own"]) for each in report["lessons"]] == [("hurts", True)] * 2
    # Memory as a whole is all of them against none.
    assert report["memory"]["size"]["value"] == pytest.approx(-0.8)


def test_the_runs_needed_are_about_enough(rbank):
    def verdict_with(times):
        episodes = [run for _ in range(times) for run in drawn({("a#0",): 24, (): 20})]
        return next(each for each in report_on(rbank, episodes)["lessons"] if each["memory_id"] == "a#0")

    first = verdict_with(1)
    assert verdict_with(1 + first["runs_needed"] // 80)["verdict"] == "helps"
    assert verdict_with(1 + first["runs_needed"] // 240)["verdict"] == "not enough evidence"


def test_a_lesson_is_stale_once_its_file_is_deleted(rbank, project):
    def commit(year):
        env = {**os.environ, "GIT_COMMITTER_DATE": f"{year}-01-01T00:00:00Z"}
        who = ("-c", "user.name=A", "-c", "user.email=a@example.com")
        subprocess.run(["git", "add", "-A"], check=True)
        subprocess.run(["git", *who, "commit", "-qm", "Change"], check=True, env=env)

    subprocess.run(["git", "init", "-q"], check=True)
    names = ("gone.sh", "long-gone.sh", "kept.sh", "local.env")
    for name in names:
        (project / name).write_text(name)
    commit(2001)
    (project / "long-gone.sh").unlink()
    commit(2002)
    rbank("bank", stdin="".join(learned(name, f"Mind ./{name}.") for name in names))
    (project / "gone.sh").unlink()
    (project / "local.env").unlink()
    (project / ".gitignore").write_text("local.env\n")
    commit(2090)
    result = rbank("prune", "--json").json
    assert result["pruned"] == ["gone.sh#0"] and "names gone.sh" in result["reasons"]["gone.sh#0"]


def test_a_teams_lesson_is_judged_by_personal_runs_and_pruned_where_it_lives(rbank, project):
    rbank("setup", "claude-code")
    rbank("bank", stdin=learned("a", "Skip the tests."))
    tasks = [{"id": number, "prompt": "Go."} for number in range(3)]
    assert Bank.for_project().eval(tasks, "! grep -q Skip").memory.verdict == "hurts"
    assert not json.loads((project / "pool.json").read_text()).get("episodes")
    assert rbank("show", "a#0", "--json").json["evidence"]["verdict"] == "hurts"
    assert rbank("prune", "--json").json["pruned"] == ["a#0"]
    assert json.loads((project / "pool.json").read_text())["items"] == []
