import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rbank.pool.items import ITEM_KEYS
from tests.pools import contents, line, load, quick, reply, save

ADVICE = "Always check that the order was delivered before you refund it to the card."


def banked(rbank, stdin, *flags):
    result = rbank("bank", "--json", *flags, stdin=stdin)
    assert result.code == 0, result.err
    return tuple(result.json.values())


def test_an_item_has_the_shape_that_daedalus_loads(rbank):
    banked(rbank, reply(("Wait", "Wait for it.")), "-q", "Fix login", "--task-id", "t", "--outcome", "FAILED")
    (item,) = load()["items"]
    assert tuple(item) == ITEM_KEYS
    assert (item["memory_id"], item["source_trajectory_success"]) == ("t#0", False)
    assert item["text"] == "## Title Wait\n## Description Use it.\n## Content Wait for it."
    assert (item["tags"]["query"], item["tags"]["judged_outcome"]) == ("Fix login", "failure")


def test_banking_twice_changes_nothing(rbank):
    stream = line("a", "One thing.", "Another.", episodes=[{"id": "e", "outcome": "success"}])
    assert banked(rbank, stream) == (2, 0, 1)
    before = Path("pool.json").read_bytes()
    assert banked(rbank, stream) == (0, 2, 0)
    assert Path("pool.json").read_bytes() == before


def test_ids_are_fresh_and_come_from_the_query(rbank):
    banked(rbank, reply(("A", "Pin it.")), "-q", "Fix the build")
    banked(rbank, reply(("B", "Clean it.")), "-q", "fix  the build")
    banked(rbank, reply(("C", "Read it.")))
    first, second, alone = contents()
    assert (first[:-1], second[-2:]) == (second[:-1], "#1")
    assert first.startswith("fix-the-build-") and "read" not in alone


def row(query, content):
    return json.dumps(
        {"task_id": 0, "query": query, "status": "fail", "memory_items": reply(("T", content)).split("\n\n")}
    )


def test_one_id_from_two_sources_never_fuses(rbank):
    for _ in range(2):
        banked(rbank, row("book a flight", "Ask first."))
        banked(rbank, row("sort a list", "Ask first."))
        banked(rbank, row("paint a wall", "Ask first."), "--namespace", "diy")
    first, second, third = contents()
    assert (first, second[:2], third) == ("0#0", "0-", "diy/0#0")


def test_a_pool_is_imported_whole(rbank):
    banked(
        rbank, line("a", "One.") + line("a", "Two.", query="reworded", outcome="failure"), "-p", "other.json"
    )
    other = load("other.json")
    other["items"].append({"memory_id": "h#0", "type": "heuristic", "text": "Plain.", "tags": {"own": 1}})
    assert banked(rbank, json.dumps(other, indent=1)) == (3, 0, 0)
    assert load()["items"][:2] == other["items"][:2]
    assert (load()["items"][2]["text"], load()["items"][2]["tags"]["own"]) == ("Plain.", 1)


@pytest.mark.parametrize(
    "text",
    [
        json.dumps({"memories": [{"title": f"T{n}", "content": [f"Step {n}.", "Go."]} for n in range(5)]}),
        "\n".join(json.dumps({"when_to_use": "Always", "content": f"Step {n}."}) for n in range(5)),
        json.dumps({"skills": {str(n): {"id": n, "content": f"Step {n}."} for n in range(5)}}),
        "## RULES\n" + "\n".join(f"[r-0000{n}] helpful=1 harmful=0 :: Step {n}." for n in range(5)),
    ],
)
def test_an_import_is_never_capped(rbank, text):
    assert banked(rbank, text) == (5, 0, 0)
    assert all(content.startswith("Step") for content in contents().values())


def test_a_bad_line_is_named_and_the_rest_banked(rbank):
    stream = "oops\n" + line("a", "One.") + '{"id": 1, "outcome": "maybe"}\n\n' + line("b", "Two.") + '{"task'
    result = rbank("bank", stdin=stream)
    assert (result.code, len(contents())) == (1, 2)
    assert [each.split(": ")[1] for each in result.err.splitlines()] == [
        "line 1",
        "line 3",
        "line 6, column 2",
    ]


def test_a_folder_with_a_bad_reply_exits_1(rbank, project):
    (project / "replies").mkdir()
    (project / "replies/good.txt").write_text(reply(("A", "Pin it.")), "utf-16")
    (project / "replies/bad.txt").write_text("I fixed it.")
    result = rbank("bank", "replies")
    assert (result.code, list(contents().values())) == (1, ["Pin it."])
    assert "bad.txt" in result.err


@pytest.mark.parametrize(
    ("text", "code", "cause"),
    [
        ("", 1, "empty"),
        pytest.param("[" * 100_000, 2, "nested too deeply", id="deep"),
        ("All done.", 1, "no lesson"),
        (b"caf\xe9", 2, "UTF-8"),
        ('{\n "items": [\n  {"memory_id": "a#0",', 2, "line 3"),
        (
            '[{"role": "user", "content": "hi"}, {"role": "assistant", "content": "hello"}]',
            2,
            "rbank extract",
        ),
    ],
)
def test_unusable_input_banks_nothing(rbank, text, code, cause):
    result = rbank("bank", stdin=text)
    assert (result.code, Path("pool.json").exists()) == (code, False)
    assert cause in result.err


def test_an_episode_is_updated_and_never_loses_what_was_known(rbank):
    grown = {
        "id": 7,
        "outcome": "Success",
        "actions": [{"type": "Read"}, "Edit"],
        "occurred_at": "Jan 2 2027 9:30",
    }
    assert banked(rbank, json.dumps({"id": "7", "outcome": "unknown", "actions": ["Read"]})) == (0, 0, 1)
    assert banked(rbank, json.dumps(grown)) == (0, 0, 1)
    assert banked(rbank, json.dumps({"id": "7", "outcome": "unknown", "actions": ["Read"]})) == (0, 0, 0)
    assert load()["episodes"] == [
        {
            "id": "7",
            "outcome": "success",
            "actions": ["Read", "Edit"],
            "occurred_at": "2027-01-02T09:30:00+00:00",
        }
    ]


def test_a_missing_number_is_unknown(rbank):
    banked(rbank, '{"id": "NA", "outcome": "success", "duration_seconds": NaN, "tokens_used": "n/a"}')
    assert load()["episodes"] == [
        {"id": "NA", "outcome": "success", "duration_seconds": None, "tokens_used": None}
    ]


def test_an_ambiguous_date_is_not_guessed(rbank):
    result = rbank("bank", stdin='{"id": "e", "outcome": "success", "occurred_at": "01/02/2027"}')
    assert result.code == 1 and "ambiguous" in result.err


def test_secrets_are_redacted_everywhere(rbank):
    secret = "ghp_" + "q7zt" * 9
    episode = {"id": "e", "outcome": "failure", "errors": [{"tool": "git", "message": secret}]}
    banked(rbank, line("", f"Push with {secret}.", query=f"{secret} fails", episodes=[episode]))
    assert "q7zt" not in Path("pool.json").read_text()


def test_a_pool_of_items_alone_gains_its_sections(rbank):
    save({"items": []})
    banked(rbank, line("a", "One."))
    assert set(load()) == {"items", "format_version", "episodes", "contexts"}


@pytest.mark.parametrize(
    ("name", "added", "duplicates", "tasks"),
    [
        ("reasoningbank-swebench-qwen.jsonl", 3, 0, 1),
        ("reme-appworld-qwen3-8b.jsonl", 207, 0, 120),
        ("reme-bfcl-qwen3-8b.jsonl", 96, 0, 96),
        ("reme-finance-zh-first200.jsonl", 200, 0, 200),
        ("ace-appworld-online-playbook.txt", 337, 22, 337),
        ("ace-kayba-skillbook.json", 6, 0, 6),
        ("ace-kayba-skillbook-empty.json", 0, 0, 0),
        ("ace-kayba-playbook-old.json", 1, 0, 1),
    ],
)
def test_the_corpus_banks(rbank, corpus, name, added, duplicates, tasks):
    assert banked(rbank, "", corpus / "banks" / name) == (added, duplicates, 0)
    assert len({item["source_task_id"] for item in load()["items"]}) == tasks
    assert rbank("validate", "--strict").code == 0


@pytest.mark.parametrize(
    "text",
    [
        "## Seen\n[proj-123] login bug\n\n" + reply(("Pin", "Pin it.")),
        '<think>\n{"title": "Draft", "content": "Rough."}\n</think>\n{"title": "Pin", "content": "Pin it."}',
        '{"outcome": "failure", "lessons": [{"title": "Pin", "content": "Pin it."}]}',
    ],
)
def test_a_reply_is_not_taken_for_another_format(rbank, text):
    banked(rbank, text)
    assert list(contents().values()) == ["Pin it."]


def test_a_title_made_from_the_content_holds_no_half_secret(rbank):
    banked(rbank, f"[tip-001] When the deploy fails on staging, log in to the registry with ghp_{'q7zt' * 9}")
    assert "q7zt" not in Path("pool.json").read_text()


advice = st.lists(
    st.sampled_from([*ADVICE.split(), "never", "3", "-v", "`a b`"]), min_size=1, max_size=14
).map(" ".join)


@quick
@given(
    st.lists(
        st.tuples(st.sampled_from("ab"), advice | st.text(min_size=1).filter(str.strip)),
        min_size=1,
        max_size=40,
    )
)
def test_banking_and_consolidating_are_idempotent(rbank, lessons):
    save({"items": []})
    stream = "".join(line(task, content) for task, content in lessons)
    for step in (["bank"], ["consolidate"]):
        assert rbank(*step, stdin=stream).code == 0
        once = Path("pool.json").read_bytes()
        rbank(*step, stdin=stream)
        rbank("bank", stdin=stream)
        assert Path("pool.json").read_bytes() == once


KEYS = [
    "items",
    "task_id",
    "query",
    "outcome",
    "memory_items",
    "when_to_use",
    "content",
    "title",
    "skills",
    "memory_id",
    "text",
    "tags",
    "id",
    "episodes",
    "metadata",
]
records = st.recursive(
    st.none() | st.integers() | st.sampled_from(["", "success", "Pin it."]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=5),
)


@quick
@given(st.dictionaries(st.sampled_from(KEYS), records, max_size=5))
def test_any_record_is_banked_whole_or_named(rbank, record):
    save({"items": []})
    result = rbank("bank", stdin=json.dumps(record))
    assert result.code == 0 or result.err
    assert rbank("validate").code == 0
