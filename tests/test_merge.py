import shutil
import subprocess
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.pools import contents, line, load, quick, save, states, tagged

TEXTS = ["Pin the version.", "Read the log.", "Clear the cache.", "Ask the owner."]


def run_of(name, lesson):
    return {"id": name, "outcome": "success", "lessons_used": [lesson]}


def test_two_lessons_with_one_id_both_survive_with_their_evidence(rbank):
    for pool, text, vote in (("pool.json", TEXTS[0], "helpful"), ("theirs.json", TEXTS[1], "harmful")):
        rbank("bank", "-p", pool, stdin=line("t", text, episodes=[run_of(pool, "t#0")]))
        rbank("feedback", "t#0", vote, "-p", pool)
        rbank("context", "add", "key_facts", text, "-p", pool)
    assert rbank("merge", "theirs.json", "--json").json["renamed"] == [{"from": "t#0", "to": "t#1"}]
    lessons = {each["content"]: each for each in rbank("list", "--json").json}
    assert (lessons[TEXTS[0]]["helpful"], lessons[TEXTS[1]]["harmful"]) == (1, 1)
    assert [each["lesson_keys"]["t#0"] for each in load()["episodes"]] == [
        lessons[text]["key"] for text in TEXTS[:2]
    ]
    assert set(rbank("context", "show", "--json").json["key_facts"]) == set(TEXTS[:2])


def test_two_rewordings_of_one_lesson_both_survive(rbank):
    rbank("bank", stdin=line("t", TEXTS[0]))
    shutil.copy("pool.json", "theirs.json")
    rbank("edit", "t#0", TEXTS[1])
    rbank("edit", "t#0", TEXTS[2], "-p", "theirs.json")
    rbank("merge", "theirs.json")
    assert set(contents().values()) == set(TEXTS[1:3])


def test_a_merged_pool_is_redacted_and_keeps_unknown_keys(rbank):
    save(
        {"items": [{"memory_id": "h#0", "type": "heuristic", "text": "password=hunter22"}], "own": 1},
        "theirs.json",
    )
    rbank("merge", "theirs.json")
    assert (load()["own"], load()["items"][0]["text"]) == (1, "password=[REDACTED]")


lesson = st.builds("{}#{}".format, st.sampled_from("ab"), st.integers(0, 1))
steps = st.lists(
    st.one_of(
        st.tuples(st.just("add"), st.sampled_from(TEXTS), st.just("--task-id"), st.sampled_from("ab")),
        st.tuples(st.just("add"), st.sampled_from(TEXTS[:2]), st.just("--task-id"), st.sampled_from("abc")),
        st.tuples(st.just("forget"), lesson),
        st.tuples(st.just("forget"), lesson, st.just("--lift")),
        st.tuples(st.just("edit"), lesson, st.sampled_from(TEXTS)),
        st.tuples(st.just("feedback"), lesson, st.just("helpful")),
        st.sampled_from([("consolidate",), ("consolidate",), ("consolidate", "--undo")]),
    ),
    max_size=5,
)


@settings(quick, max_examples=60)
@given(steps, steps, steps)
def test_any_two_histories_merge_alike_from_either_side_and_only_once(rbank, shared, ours, theirs):
    save({"items": []}, "base.json")
    rbank("bank", "-p", "base.json", stdin=line("a", TEXTS[0]) + line("b", *TEXTS[:2]))
    for pool, history in (("base.json", shared), ("ours.json", ours), ("theirs.json", theirs)):
        if pool != "base.json":
            shutil.copy("base.json", pool)
        for step in history:
            rbank(*step, "-p", pool)
    for pool, first, second in (
        ("one.json", "ours.json", "theirs.json"),
        ("two.json", "theirs.json", "ours.json"),
    ):
        shutil.copy(first, pool)
        assert rbank("merge", second, "-p", pool).code == 0
        once = Path(pool).read_bytes()
        rbank("merge", second, first, "-p", pool)
        assert Path(pool).read_bytes() == once
        assert rbank("validate", pool).code == 0
    assert contents("one.json") == contents("two.json")
    assert load("one.json").get("curation", {}).get("marks") == load("two.json").get("curation", {}).get(
        "marks"
    )


def git(*arguments, check=True):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    return subprocess.run(["git", *identity, *arguments], capture_output=True, text=True, check=check)


@pytest.fixture
def repository(rbank):
    if not shutil.which("git"):
        pytest.skip("needs git")
    git("init", "--initial-branch", "main")
    assert rbank("setup", "git").code == 0
    rbank("bank", stdin=line("a", TEXTS[0], TEXTS[3]) + line("b", TEXTS[0]))
    git("add", ".")
    git("commit", "-m", "base")


@pytest.mark.parametrize("join", ["merge", "rebase"])
def test_git_joins_branches_that_banked_forgot_and_consolidated(rbank, repository, join):
    git("checkout", "-b", "topic")
    rbank("bank", stdin=line("c", TEXTS[1], episodes=[run_of("topic", "c#0")]))
    git("commit", "-am", "bank")
    rbank("consolidate")
    rbank("feedback", "c#0", "helpful")
    git("commit", "-am", "consolidate")
    git("checkout", "main")
    rbank("bank", stdin=line("c", TEXTS[2], episodes=[run_of("main", "c#0")]))
    rbank("forget", "a#1")
    git("commit", "-am", "bank and forget")
    git("checkout", "topic")
    git(join, "main")
    assert sorted(contents().values()) == sorted(TEXTS[:3])
    assert (len(load()["episodes"]), rbank("validate").code, git("status", "--short").stdout) == (2, 0, "")


def test_a_cherry_pick_brings_only_its_own_commit(rbank, repository):
    git("checkout", "-b", "topic")
    rbank("bank", stdin=line("c", TEXTS[1], episodes=[run_of("first", "c#0")]))
    rbank("forget", "a#1")
    git("commit", "-am", "first")
    rbank("bank", stdin=line("d", TEXTS[2], episodes=[run_of("second", "d#0")]))
    rbank("forget", "b#0")
    git("commit", "-am", "second")
    git("checkout", "main")
    git("cherry-pick", "topic")
    assert contents() == {"a#0": TEXTS[0], "a#1": TEXTS[3], "d#0": TEXTS[2]}
    assert [episode["id"] for episode in load()["episodes"]] == ["second"]
    git("merge", "topic")
    assert contents() == {"a#0": TEXTS[0], "c#0": TEXTS[1], "d#0": TEXTS[2]}


def test_a_revert_takes_its_commits_lesson_out_of_use_in_every_clone(rbank, repository):
    for task, text in (("c", TEXTS[1]), ("d", TEXTS[2])):
        rbank("bank", stdin=line(task, text))
        git("commit", "-am", task)
    shutil.copy("pool.json", "other.json")
    git("revert", "--no-edit", "HEAD~1")
    rbank("merge", "other.json")
    assert list(contents()) == ["a#0", "a#1", "b#0", "d#0"]
    rbank("prune", "--undo")
    assert "c#0" in contents()


def test_a_git_merge_restores_what_another_tool_dropped(rbank, repository):
    rbank("bank", stdin=tagged("p", TEXTS[1], proposed=True))
    git("commit", "-am", "propose")
    git("checkout", "-b", "topic")
    rbank("bank", stdin=line("d", TEXTS[2]))
    git("commit", "-am", "bank")
    git("checkout", "main")
    save({"items": load()["items"]})
    git("commit", "-am", "saved by another tool")
    git("merge", "topic")
    assert states()[TEXTS[1]] == "proposed"


def test_a_ban_outranks_any_number_of_other_changes(rbank):
    rbank("bank", stdin=line("a", TEXTS[0]) + line("b", TEXTS[0]))
    shutil.copy("pool.json", "theirs.json")
    for flags in ([], ["--undo"], [], ["--undo"]):
        rbank("consolidate", *flags, "-p", "theirs.json")
    rbank("forget", "b#0")
    rbank("merge", "theirs.json")
    assert list(contents()) == ["a#0"]
    assert [each["memory_id"] for each in rbank("list", "--state", "forgotten", "--json").json] == ["b#0"]


def test_one_text_under_one_id_from_two_sources_keeps_both_tasks(rbank):
    rbank("bank", stdin=line("0", TEXTS[0], query="install the dependencies"))
    rbank("bank", "-p", "theirs.json", stdin=line("0", TEXTS[0], query="cancel my reservation"))
    for _ in range(2):
        rbank("merge", "theirs.json")
    queries = [item["tags"]["query"] for item in load()["items"]]
    assert queries == ["install the dependencies", "cancel my reservation"]


def test_git_shows_a_conflict_when_a_side_cannot_be_read(rbank, repository):
    git("checkout", "-b", "topic")
    Path("pool.json").write_text("broken")
    git("commit", "-am", "break")
    git("checkout", "main")
    rbank("bank", stdin=line("c", TEXTS[2]))
    git("commit", "-am", "bank")
    assert git("merge", "topic", check=False).returncode == 1
    assert "<<<<<<< ours" in Path("pool.json").read_text()


def test_setup_git_twice_changes_nothing_and_can_be_removed(rbank, repository):
    assert rbank("setup", "git", "--json").json["changed"] is False
    assert rbank("setup", "git", "--check").code == 0
    rbank("setup", "git", "--remove")
    assert (
        "rbank"
        not in git("config", "--local", "--list").stdout + git("check-attr", "merge", "pool.json").stdout
    )
    assert rbank("setup", "git", "--check").code == 1


def test_one_task_id_from_two_sources_never_fuses(rbank):
    rbank("bank", stdin=line("0", TEXTS[0], query="install the dependencies"))
    rbank("bank", "-p", "theirs.json", stdin=line("0", TEXTS[1], query="cancel my reservation"))
    for _ in range(2):
        rbank("merge", "theirs.json")
    (hit,) = rbank("retrieve", "cancel my reservation", "--json").json["hits"]
    assert ([item["content"] for item in hit["items"]], len(contents())) == ([TEXTS[1]], 2)


def test_a_lesson_reworded_on_one_side_is_no_longer_a_repeat(rbank):
    rbank("bank", stdin=line("a", TEXTS[0]) + line("b", TEXTS[0]))
    shutil.copy("pool.json", "theirs.json")
    rbank("consolidate")
    for name, text in (("a#0", TEXTS[1]), ("b#0", TEXTS[2])):
        rbank("edit", name, text, "-p", "theirs.json")
    rbank("merge", "theirs.json")
    assert contents() == {"a#0": TEXTS[1], "b#0": TEXTS[2]}
