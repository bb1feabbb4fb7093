import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rbank.pool.items import ITEM_KEYS
from tests.pools import line, load, quick, save
from tests.test_store import values


@pytest.fixture
def pool(rbank):
    rbank("bank", stdin=line("a", "Pin the version.", "Read the log."))
    return load()


def found(rbank, *flags):
    return [(each["code"], each["where"]) for each in rbank("validate", "--json", *flags).json["problems"]]


def retext(item, content):
    item["text"] = item["text"].replace(item["tags"]["content"], content)
    item["tags"]["content"] = content


def test_a_pool_that_we_wrote_passes(rbank, pool):
    assert rbank("validate", "--strict", "--json").json == {"ok": True, "problems": [], "fixed": []}


@pytest.mark.parametrize(
    ("damage", "code", "where", "exit_code"),
    [
        (lambda item: item.update(score=1), "unknown-key", "score", 1),
        (lambda item: item.pop("type"), "missing-key", "type", 1),
        (lambda item: item.update(extraction_timestamp=[]), "wrong-shape", "extraction_timestamp", 1),
        (lambda item: item.update(memory_id="a#0"), "duplicate-id", "memory_id", 1),
        (lambda item: item["tags"].update(content="Other."), "text-mismatch", "text", 1),
        (
            lambda item: item.update(source_trajectory_success=False),
            "outcome-mismatch",
            "source_trajectory_success",
            1,
        ),
        (lambda item: item["tags"].update(judged_outcome="maybe"), "bad-outcome", "tags.judged_outcome", 1),
        (lambda item: item["tags"].update(query="password=hunter22"), "secret", "tags.query", 1),
        (lambda item: item["tags"].update(query="a\u202eb"), "invisible-character", "tags.query", 0),
        (
            lambda item: item["tags"].update(query="<<<<<<< a\n=======\n>>>>>>> b"),
            "conflict-text",
            "tags.query",
            0,
        ),
        (lambda item: retext(item, "pin the  version!"), "near-duplicate", "", 0),
    ],
)
def test_each_fault_has_its_code_and_place(rbank, pool, damage, code, where, exit_code):
    damage(pool["items"][1])
    save(pool)
    assert found(rbank) == [(code, f"items[1].{where}".rstrip("."))]
    result = rbank("validate")
    assert (result.code, rbank("validate", "--strict").code) == (exit_code, 1)
    assert "hunter22" not in result.out


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ('{"items": [\n  oops', ("broken-json", "line 2, column 3")),
        ("", ("broken-json", "line 1, column 1")),
        ('{"items": [\n<<<<<<< HEAD\n', ("conflict-marker", "line 2")),
        ("[]", ("wrong-shape", "$")),
        ('{"items": [], "items": []}', ("duplicate-key", "items")),
        ('{"items": [], "format_version": 9}', ("format-version", "format_version")),
        ('{"items": [], "episodes": [{"id": "e"}]}', ("bad-episode", "episodes[0]")),
        ('{"items": [], "contexts": {"a": {"blockers": 3}}}', ("bad-context", "contexts.a.blockers")),
    ],
)
def test_faults_of_the_whole_file_are_left_by_fix(rbank, text, problem):
    Path("pool.json").write_text(text)
    assert found(rbank, "--fix") == [problem]
    assert Path("pool.json").read_text() == text


def test_fix_loses_nothing_and_lists_its_repairs(rbank, pool):
    first, second = pool["items"]
    second.update(memory_id="a#0", score=0.5)
    del second["text"]
    pool["items"].append(first)
    Path("pool.json").write_text(json.dumps(pool), "utf-16")
    result = rbank("validate", "--fix", "--strict", "--json")
    assert (result.code, len(result.json["fixed"])) == (0, 5)
    assert [(item["memory_id"], item["tags"].get("score")) for item in load()["items"]] == [
        ("a#0", None),
        ("a#1", 0.5),
    ]


def test_a_missing_pool_is_exit_2(rbank, pool):
    assert rbank("validate", "pool.json", "absent.json").code == 2


@quick
@given(st.lists(st.dictionaries(st.sampled_from([*ITEM_KEYS, "content"]), values), max_size=3), values)
def test_no_shape_crashes_a_command(rbank, items, other):
    for arguments in (
        ["validate", "--fix"],
        ["list"],
        ["consolidate"],
        ["merge", "pool.json"],
        ["inject", "--all"],
    ):
        save(
            {
                "items": items,
                "episodes": [{"id": other, "actions": other, "lessons_used": other}],
                "contexts": {"a": other},
            }
        )
        assert rbank(*arguments).code in (0, 1)
