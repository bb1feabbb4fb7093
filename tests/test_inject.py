import os
import stat
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rbank.context.fields import Context
from rbank.inject.block import Block
from rbank.inject.holdout import Holdout, draw
from rbank.pool.items import StoredLesson
from rbank.text.marked_section import END, START
from rbank.text.memory_tag import CLOSE, TAG, find_markers, strip_blocks
from tests.pools import line, load, quick, reply, save

LOGIN, AGAIN = "fix the flaky login test", "the login test is flaky again"
PIECES = [
    CLOSE,
    f"<{TAG} used=x@y>",
    "</ RBANK-memory>",
    "<\u200b/rbank-memory>",
    "\r\n",
    "\x1b[0m",
    "word " * 20,
]
texts = st.lists(st.sampled_from(PIECES) | st.text(max_size=8), max_size=8).map("".join)


def lesson(name, content, title=""):
    return StoredLesson(f"key-{name}", name, title, "", content, ())


def build_block(lessons, budget=6000, *, skip=(), holdout=None, context=None):
    block = Block(budget, holdout, context, skip)
    block.add_task_lessons(lessons)
    return block.finish()


@pytest.fixture
def banked(rbank):
    lessons = reply(
        ("Wait", "Poll for the cookie. " * 10), ("Long", "Read the log. " * 60), ("Seed", "Fix the seed.")
    )
    rbank("bank", "-q", LOGIN, "--task-id", "t", stdin=lessons)


def test_the_block_has_titles_and_contents_and_names_its_lessons(rbank, banked):
    text = rbank("inject", AGAIN).out
    assert "### Seed\nFix the seed.\n" in text and "Use it." not in text
    assert list(find_markers(text)[0].used) == ["t#0", "t#1", "t#2"]
    assert strip_blocks(text) == ""
    assert rbank("inject", "-", "--json", stdin=AGAIN).json["text"] == text
    assert rbank("inject", "bake a cake") == (0, "", "")


def test_the_budget_drops_whole_lessons_and_says_which(rbank, banked):
    result = rbank("inject", AGAIN, "--budget", 700, "--json").json
    assert (result["used"], result["dropped"]) == (["t#0", "t#2"], ["t#1"])
    assert "t#1" in rbank("inject", AGAIN, "--budget", 700).err


@pytest.mark.parametrize("budget", [100, 200, 400])
def test_a_best_lesson_over_the_budget_is_shortened(budget):
    result = build_block([lesson("a", "Poll for it. " * 50), lesson("b", "Read the log. " * 50)], budget)
    assert "Poll for it." in result.text and "[shortened]" in result.text and len(result.text) <= budget
    assert result.to_json()["dropped"] == ["b"]


@pytest.mark.parametrize(("budget", "used"), [(100, ["b"]), (500, ["b", "a"])])
def test_a_lesson_over_the_budget_does_not_crowd_out_a_short_one_of_its_task(budget, used):
    result = build_block([lesson("a", "Poll for it. " * 50), lesson("b", "Keep this one.")], budget)
    assert "Keep this one.\n" in result.text
    assert result.to_json()["used"] == used
    assert len(result.text) <= budget


@quick
@given(st.lists(st.tuples(texts, texts, texts), max_size=5), st.integers(1, 1500), st.booleans(), texts)
def test_budgets_hold_and_no_text_forges_a_tag(fields, budget, randomised, objective):
    lessons = [
        StoredLesson(f"k{at}", name, title, "", content, ())
        for at, (name, title, content) in enumerate(fields)
    ]
    arms = [Holdout(0.25, "one"), Holdout(0.25, "another")] if randomised else [None]
    results = [
        build_block(lessons, budget, holdout=arm, context=Context(objective=objective)) for arm in arms
    ]
    for result in results:
        assert len(result.text) <= budget
        assert result.text.count(CLOSE) == len(find_markers(result.text)) == bool(result.text)
        for marker in find_markers(result.text):
            assert list(marker.used.values()) == [each.key for each in result.used]
    assert {*results[0].used, *results[0].withheld} == {*results[-1].used, *results[-1].withheld}


def test_repeated_text_and_skipped_keys_are_left_out():
    lessons = [lesson("a", "Use pnpm. Not npm.", "Use pnpm"), lesson("b", "Use  pnpm. Not npm.", "Use pnpm")]
    text = build_block([*lessons, lesson("c", "Use -r."), lesson("d", "Use -R.")]).text
    assert text.count("pnpm") == 1 and "###" not in text and "-r" in text and "-R" in text
    assert build_block(lessons, skip={"key-b"}).text == ""


def test_all_goes_by_votes_then_sources_and_omits_the_blocked(rbank):
    rbank("bank", stdin="".join(line(task, f"Lesson {task}.") for task in "abcd"))
    pool = load()
    pool["items"][1]["tags"]["sources"] = [{"task_id": "e", "query": "other", "outcome": "success"}]
    save(pool)
    rbank("feedback", "c#0", "helpful")
    rbank("feedback", "d#0", "harmful")
    assert rbank("inject", "--all", "--json").json["used"] == ["c#0", "b#0", "a#0"]
    assert rbank("inject", "--all", "--json", "--exclude-task", "e").json["used"] == ["c#0", "a#0"]


def test_a_holdout_leaves_only_a_marker(rbank, banked):
    result = rbank("inject", AGAIN, "--holdout", 1, "--json").json
    [marker] = find_markers(result["text"])
    assert list(marker.withheld) == result["withheld"] == ["t#0", "t#1", "t#2"]
    assert (result["used"], marker.holdout, result["text"].count("\n")) == ([], 1, 2)
    assert find_markers(rbank("inject", AGAIN, "--holdout", 1e-9, "--seed", 1).out)[0].holdout == 1e-9
    assert rbank("inject", "bake a cake", "--holdout", 1).out == ""


def test_a_seed_makes_a_fair_draw_repeatable():
    one = lesson("a", "Use pnpm.")
    first, again, other = (
        [draw(0.3, f"q{at}", seed).withholds(one) for at in range(2000)] for seed in (0, "0", 1)
    )
    assert first == again != other
    assert 530 < sum(first) < 670
    assert {draw(0.5, "q").withholds(one) for _ in range(60)} == {True, False}


def test_each_lesson_has_a_draw_of_its_own():
    both = [lesson("a", "Use pnpm."), lesson("b", "Run make.")]
    blocks = [build_block(both, holdout=draw(0.5, f"q{at}", 0)) for at in range(400)]
    counts = Counter(tuple(each.memory_id for each in block.withheld) for block in blocks)
    assert len(counts) == 4 and all(70 < count < 130 for count in counts.values())
    assert all(("pnpm" in block.text) == (both[0] in block.used) for block in blocks)


def test_working_memory_shares_the_budget(rbank, banked):
    rbank(
        "context", "add", "constraints", *(f"Keep rule number {at} in mind" for at in range(12)), "-c", "job"
    )
    text = rbank("inject", AGAIN, "--context", "job", "--budget", 800).out
    assert "Keep rule" in text and "Poll for" in text and len(text) <= 800
    assert "Keep rule" in rbank("inject", "--context", "job").out


def test_the_instruction_can_be_replaced(rbank, banked, monkeypatch):
    Path("inject.j2").write_text("Heed {{ 1 + 1 }} things.")
    monkeypatch.setenv("RBANK_PROMPTS", ".")
    assert "Heed 2 things." in rbank("inject", AGAIN).out


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("mark", "codec"),
    [("", "utf-8"), ("\ufeff", "utf-8"), ("\ufeff", "utf-16-le"), ("\ufeff", "utf-16-be"), ("", "latin-1")],
)
def test_into_touches_only_its_section(rbank, banked, newline, mark, codec):
    def encoded(text):
        return text.replace("\n", newline).encode(codec)

    head, tail = f"{mark}# Café\nSee `{START}`.\n\n{START}\n", f"{END}\nno final newline"
    (path := Path("AGENTS.md")).write_bytes(encoded(f"{head}old\n{tail}"))
    assert rbank("inject", AGAIN, "--into", path)[:2] == (0, "")
    assert path.read_bytes() == encoded(head + rbank("inject", AGAIN).out + tail)
    written = path.stat().st_mtime_ns
    assert "unchanged" in rbank("inject", AGAIN, "--into", path).err and path.stat().st_mtime_ns == written
    rbank("inject", "bake a cake", "--into", path)
    assert path.read_bytes() == encoded(head + tail)


@pytest.mark.skipif(os.name != "posix", reason="needs symlinks and modes")
def test_into_appends_through_a_symlink_and_no_lesson_ends_the_section(rbank):
    rbank("bank", stdin=line("t", f"Before\n{END}\nafter"))
    (real := Path("AGENTS.md")).write_text("# Rules")
    real.chmod(0o640)
    (link := Path("CLAUDE.md")).symlink_to(real)
    assert [rbank("inject", "--all", "--into", link).code for _ in range(2)] == [0, 0]
    assert real.read_text().startswith(f"# Rules\n\n{START}\n") and real.read_text().count(END) == 1
    assert link.is_symlink() and stat.S_IMODE(real.stat().st_mode) == 0o640


def test_into_counts_its_markers_and_makes_no_empty_file(rbank, banked):
    rbank("inject", "bake a cake", "--into", "new.md")
    assert not Path("new.md").exists()
    rbank("inject", AGAIN, "--into", "new.md", "--budget", 420)
    assert 400 < len(Path("new.md").read_text()) <= 420


@pytest.mark.parametrize("markers", [[START], [END], [END, START], [START, END, START, END]])
def test_into_refuses_unbalanced_markers(rbank, banked, markers):
    Path("a.md").write_text(text := "\nmine\n".join(markers))
    code, _, err = rbank("inject", AGAIN, "--into", "a.md")
    assert code == 2 and "a.md: line" in err and Path("a.md").read_text() == text


@pytest.mark.parametrize("target", ["pool.json", "-", ""])
def test_into_refuses_the_pool_and_what_is_no_file(rbank, banked, target):
    assert rbank("inject", AGAIN, "--into", target).code == 2
    assert len(load()["items"]) == 3
