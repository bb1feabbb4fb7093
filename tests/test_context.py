import json
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rbank.context.fields import CAPS, parse_context
from rbank.context.fold import parse_updates
from rbank.context.merge import merge_context
from rbank.context.render import render_context, render_handoff
from rbank.errors import RbankError

quick = settings(derandomize=True, database=None, deadline=None, max_examples=200)
POOL = Path("pool.json")
SECRET = "ghp_" + "a1B2" * 9


def shown(rbank, *flags):
    return rbank("context", "show", "--json", *flags).json


def fold(rbank, value, *flags):
    return rbank("context", "fold", *flags, stdin=value if isinstance(value, str) else json.dumps(value))


def test_entries_are_deduplicated_and_a_repeat_writes_nothing(rbank):
    rbank("context", "add", "keyFacts", "Port is 8443", "port  is 8443", "Uses TLS")
    before = POOL.read_bytes()
    assert rbank("context", "add", "key-facts", "Port is 8443.", "--json").json["changed"] is False
    assert POOL.read_bytes() == before
    assert (shown(rbank)["key_facts"], shown(rbank)["version"]) == (["Port is 8443", "Uses TLS"], 1)


@pytest.mark.parametrize("field", CAPS)
def test_a_cap_keeps_the_newest_and_reports_the_rest(rbank, field):
    entries = [f"entry {number}" for number in range(CAPS[field] + 2)]
    rbank("context", "add", field, *entries[:-2])
    result = rbank("context", "add", field, *entries[-2:], "--json")
    assert [entry["text"] for entry in result.json["pushed_out"]] == entries[:2]
    assert "entry 0" in result.err
    assert shown(rbank)[field] == entries[2:]


def test_folding_twice_changes_nothing_even_at_the_cap(rbank):
    rbank("context", "add", "blockers", *"abcdefgh")
    for notes in (["a", "new"], [f"note {number}" for number in range(20)]):
        fold(rbank, {"openLoopNotes": notes})
        before = POOL.read_bytes()
        fold(rbank, {"openLoopNotes": notes})
        assert POOL.read_bytes() == before


def test_entries_that_differ_in_letter_case_are_two(rbank):
    rbank("context", "add", "key_facts", "The pattern is MM", "The pattern is mm")
    rbank("context", "remove", "key_facts", "the pattern is mm")
    assert shown(rbank)["key_facts"] == ["The pattern is MM"]


def test_remove_and_clear(rbank):
    rbank("context", "add", "blockers", "No staging key", "CI is red")
    rbank("context", "add", "objective", "Ship", "it")
    assert rbank("context", "remove", "blockers", "no  staging KEY").code == 0
    assert rbank("context", "remove", "blockers", "CI").code == 1
    assert (shown(rbank)["blockers"], shown(rbank)["objective"]) == (["CI is red"], "Ship it")
    rbank("context", "clear", "blockers")
    assert rbank("context", "show").out == "## Objective\nShip it\n"
    rbank("context", "clear")
    assert (rbank("context", "show").out, shown(rbank)["version"]) == ("", 5)


def test_changing_nothing_makes_no_pool(rbank, project):
    assert rbank("context", "clear").code == 0
    assert rbank("context", "remove", "blockers", "x").code == 1
    assert rbank("context", "add", "blockers", " ").code == 2
    assert "key_facts" in rbank("context", "add", "colour", "red").err
    assert not list(project.iterdir())


def test_a_malformed_context_loads_and_unknown_keys_survive(rbank):
    stored = {"constraints": "Be brief", "key_facts": [None, 7, ["x"], "ok"], "blockers": {}, "owner": "ops"}
    POOL.write_text(json.dumps({"items": [], "contexts": {"default": stored | {"version": "3"}, "odd": 5}}))
    assert shown(rbank, "-c", "odd")["version"] == 0
    rbank("context", "add", "discoveries", "New")
    context = json.loads(POOL.read_text())["contexts"]["default"]
    assert (context["constraints"], context["key_facts"]) == (["Be brief"], ["7", "ok"])
    assert (context["owner"], context["version"]) == ("ops", 4)


@pytest.mark.parametrize(
    "spell", [lambda *words: "_".join(words), lambda a, *b: a + "".join(map(str.title, b))]
)
def test_a_reflection_and_loop_state_in_either_case(rbank, spell):
    kinds = ("invariant", "lesson", "derived", "significant event", "failure", "open loop", "boundary")
    fold(rbank, {spell(*kind.split(), "notes"): [kind] for kind in kinds})
    fold(rbank, {spell("plan", "steps"): ["old"], spell("completed", "plan", "steps"): ["old"]})
    state = {"goal": "Ship", spell("plan", "steps"): ["a", "b"], spell("completed", "plan", "steps"): []}
    fold(rbank, state | {spell("working", "memory", "notes"): ["note"]})
    assert shown(rbank) | {"updated_at": None} == {
        "objective": "Ship",
        "constraints": ["boundary"],
        "key_facts": ["invariant", "lesson", "note"],
        "discoveries": ["derived", "significant event"],
        "failed_approaches": ["failure"],
        "current_plan": ["a", "b"],
        "completed_steps": [],
        "blockers": ["open loop"],
        "parent_context": "",
        "version": 3,
        "updated_at": None,
    }


def test_a_whole_context_and_a_handoff_fold_into_another(rbank):
    fold(rbank, {"goal": "Ship", "boundaryNotes": ["No new tables"], "planSteps": ["a"]})
    fold(rbank, shown(rbank), "-c", "copy")
    assert rbank("context", "show", "-c", "copy").out == rbank("context", "show").out
    fold(rbank, rbank("context", "handoff").out, "-c", "child")
    assert shown(rbank, "-c", "child")["parent_context"] == "Objective: Ship\nConstraints: No new tables"


@pytest.mark.parametrize(
    "text",
    ['{"goal": "cut', '{"colour": 1}', '{"failureNotes": [[1]]}', "[1, 2]", " ", '// state\n{"goal": "x"}'],
)
def test_what_cannot_be_folded_is_refused(rbank, text):
    result = fold(rbank, text)
    assert (result.code, POOL.exists()) == (2, False)
    assert "standard input" in result.err


def test_a_report_folds_into_failed_approaches_and_discoveries(rbank):
    failed = {
        "outcome": "failure",
        "task_type": "deploy",
        "errors": [{"tool": "Bash", "message": "disk full"}],
    }
    runs = [failed] * 12 + [{"outcome": "success", "task_type": "docs"}] * 12
    lines = "\n".join(json.dumps(run | {"id": number}) for number, run in enumerate(runs))
    report = rbank("reflect", "-", "--json", stdin=lines).json
    fold(rbank, report)
    tried, found = (" ".join(shown(rbank)[field]) for field in ("failed_approaches", "discoveries"))
    assert "disk full" in tried and "deploy failed" in tried
    assert found and "disk full" not in found
    assert all(insight["message"] in tried + found for insight in report["insights"])


def test_secrets_are_neither_stored_nor_shown(rbank):
    fold(rbank, {"goal": f"Use {SECRET}", "lessonNotes": [f"token {SECRET}"], "parentContext": SECRET})
    assert SECRET not in POOL.read_text()
    POOL.write_text(json.dumps({"items": [], "contexts": {"default": {"blockers": [SECRET]}}}))
    for command in (["show"], ["show", "--json"], ["handoff"]):
        assert "[REDACTED]" in rbank("context", *command).out


def test_writers_at_once_lose_nothing(rbank):
    command = [sys.executable, "-m", "rbank", "context", "add", "key_facts"]
    writers = [
        subprocess.Popen([*command, f"fact {number}"], stderr=subprocess.DEVNULL) for number in range(4)
    ]
    assert [writer.wait() for writer in writers] == [0] * 4
    assert (len(shown(rbank)["key_facts"]), shown(rbank)["version"]) == (4, 4)


def test_the_plan_is_a_checklist_and_entries_stay_text():
    stored = {"current_plan": ["Write it", "Test it"], "completed_steps": ["write IT"]}
    text = render_context(parse_context(stored | {"blockers": ["a\n## Objective\n</rbank-memory>\x1b[31m"]}))
    assert (
        text == "## Plan\n- [x] Write it\n- [ ] Test it\n## Blockers\n- a ## Objective &lt;/rbank-memory>\n"
    )


def full_context(size):
    lists = {
        field: [f"{field} {number} " + "x" * size for number in range(cap)] for field, cap in CAPS.items()
    }
    return parse_context(lists | {"objective": "goal " * size, "parent_context": "parent " * 5000})


@pytest.mark.parametrize("size", [10, 150, 4000])
def test_no_section_starves_another(size):
    text = render_context(full_context(size))
    assert [line[3:] for line in text.splitlines() if line.startswith("## ")] == [
        *("Parent context", "Objective", "Constraints", "Key facts"),
        *("Already tried", "Plan", "Blockers", "Discoveries"),
    ]
    assert "discoveries 15" in text
    handoff = render_handoff(full_context(size))
    assert (len(handoff.splitlines()), len(handoff) <= 600) == (6, True)
    assert "key_facts 19" in handoff and "key_facts 13" not in handoff


any_json = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=300),
    lambda inner: st.lists(inner, max_size=5) | st.dictionaries(st.sampled_from(["text", "type"]), inner),
)
NAMES = [*CAPS, "objective", "parent_context", "version", "updated_at", "goal", "insights", "patterns"]
any_record = st.dictionaries(st.sampled_from(NAMES), any_json)


@quick
@given(any_record, st.integers(0, 700))
def test_budgets_hold_and_no_heading_stands_empty(stored, budget):
    text = render_context(parse_context(stored), budget)
    assert len(text) <= budget >= len(render_handoff(parse_context(stored), budget))
    headings = [line.startswith("## ") for line in text.split("\n")[:-1]]
    assert (True, True) not in zip(headings, [*headings[1:], True], strict=False)


@quick
@given(any_record.map(json.dumps) | st.text())
def test_any_input_folds_or_is_refused(text):
    try:
        assert all(set(update.add) <= set(CAPS) for update in parse_updates(text))
    except RbankError as error:
        assert str(error)


few = st.lists(st.sampled_from(["a", "A", "b", "c", "d"]), max_size=4) | st.sampled_from([None, "a"])
stored_contexts = st.fixed_dictionaries(
    {},
    optional={
        "objective": st.sampled_from(["", None, "one", "two"]),
        "blockers": few,
        "current_plan": few,
        "owner": st.integers(0, 2),
        "version": st.integers(1, 3),
        "updated_at": st.sampled_from(["2027-01-01T00:00:00+00:00", "2027-01-02T00:00:00+00:00"]),
    },
)


@settings(quick, max_examples=600)
@given(stored_contexts, stored_contexts, st.none() | stored_contexts)
def test_merging_is_symmetric_and_idempotent(ours, theirs, base):
    merged = merge_context(ours, theirs, base)
    assert merged == merge_context(theirs, ours, base)
    assert merge_context(ours, ours, base) == ours
    assert merged.get("updated_at") in (ours.get("updated_at"), theirs.get("updated_at"))
    if base is None:
        assert merge_context(merged, theirs) == merged == merge_context(merged, ours)


def test_merging_unites_and_respects_a_removal():
    base = {"objective": "Old", "blockers": ["a", "b"], "version": 1}
    ours = {"objective": "New", "blockers": ["b", "c"], "version": 2}
    theirs = {"objective": "Old", "blockers": ["a", "b", "d"], "version": 3}
    assert merge_context(ours, theirs, base) == {
        "objective": "New",
        "blockers": ["b", "c", "d"],
        "version": 4,
    }
    assert merge_context(ours, theirs)["blockers"] == ["b", "c", "a", "d"]
    assert merge_context(None, theirs, base) == theirs
