"""Saying when a lesson is given, and reviewing those that are set aside."""

import io
import sys
from pathlib import Path

import pytest
import typer

from rbank.cli import review
from rbank.cli.app import run
from tests.pools import load, states, tagged
from tests.test_states import mark

TEXTS = ("Never push to main.", "Keep commits small.", "Write tests first.", "Ask before you deploy.")


def proposals(run_id="r1"):
    tags = {"always": True, "proposed": True, "found": "said", "project": "shop", "support": [run_id]}
    return "".join(tagged(f"t{at}", text, **tags) for at, text in enumerate(TEXTS))


def shown(rbank, name, *fields):
    record = rbank("show", name, "--json").json
    return tuple(record[field] for field in fields)


def test_add_makes_a_users_rule_for_any_project_or_one(rbank):
    anywhere = rbank("add", TEXTS[0], "--always", "--json").json["memory_id"]
    shop = rbank("add", TEXTS[0], "--always", "--task-type", "shop", "--json").json["memory_id"]
    assert shown(rbank, anywhere, "kind", "project", "users_rule") == ("standing", None, True)
    assert shown(rbank, shop, "kind", "project", "users_rule") == ("standing", "shop", True)
    assert "standing, in shop" in rbank("list").out


def test_an_error_is_stored_capped_and_cannot_be_empty(rbank):
    rbank("add", TEXTS[0], "--on-error", "refused " * 500)
    (trigger,) = load()["items"][0]["tags"]["on_error"]
    assert (len(trigger["error"]), trigger["call"]) == (500, "")
    assert rbank("add", TEXTS[1], "--on-error", " ").code == 2


def test_triggers_go_on_and_off_and_old_input_does_not_restore_them(rbank):
    learned = tagged("t", TEXTS[0], always=True)
    rbank("bank", stdin=learned)
    rbank("edit", "t#0", "--on-error", "protected branch")
    assert shown(rbank, "t#0", "kind", "on_error") == (
        "standing and error",
        [{"error": "protected branch", "call": ""}],
    )
    rbank("edit", "t#0", "--no-always")
    assert shown(rbank, "t#0", "kind") == ("error",)
    rbank("edit", "t#0", "--no-on-error")
    rbank("bank", stdin=learned)
    assert [each["kind"] for each in rbank("list", "--json").json] == ["task"]
    assert "is now given" in rbank("add", TEXTS[0], "--always").out
    assert shown(rbank, "t#0", "kind", "users_rule") == ("standing", True)


def test_without_a_terminal_review_lists_and_changes_nothing(rbank):
    rbank("bank", stdin=proposals())
    before = Path("pool.json").read_bytes()
    listed = rbank("review").out
    assert all(text in listed for text in TEXTS)
    assert [each["support"] for each in rbank("review", "--json").json] == [1] * 4
    rbank("review", "--accept", "t0#0", "--reject", "t1#0", "--dry-run")
    assert Path("pool.json").read_bytes() == before


def test_a_verdict_outlasts_the_same_proposal_from_another_run(rbank):
    rbank("bank", stdin=proposals())
    rbank("review", "--accept", "t0#0", "t1#0")
    assert rbank("review", "--reject", "t2#0", "--json").json["rejected"][0]["memory_id"] == "t2#0"
    rbank("bank", stdin=proposals("r2"))
    assert [states().get(text) for text in TEXTS[:3]] == ["live", "live", None]
    assert shown(rbank, "t0#0", "accepted", "users_rule", "support") == (True, True, 2)


@pytest.mark.parametrize(
    "flags",
    [
        ["--accept", "t0#0", "nope#0"],
        ["--accept", "t0#0", "--reject", "t0#0"],
        ["--accept", "t0#0", "t1#0", "--reject", "t2#0"],
        ["t0#0"],
    ],
)
def test_an_unclear_call_changes_nothing(rbank, flags):
    rbank("bank", stdin=proposals())
    assert rbank("review", *flags).code == 2
    assert set(states().values()) == {"proposed"}


@pytest.mark.parametrize("state", ["proposed", "outdated", "stale"])
@pytest.mark.parametrize("command", [("review", "--accept", "t#0"), ("add", TEXTS[0], "--always")])
def test_accepting_or_typing_a_lesson_brings_it_back(rbank, state, command):
    rbank("bank", stdin=tagged("t", TEXTS[0], always=True))
    mark("t#0", state)
    rbank(*command)
    assert states() == {TEXTS[0]: "live"}


def test_an_outdated_lesson_names_the_newer(rbank):
    rbank("bank", stdin=tagged("a", "Use npm.", always=True) + tagged("b", "Use pnpm.", always=True))
    mark("a#0", "outdated", by=shown(rbank, "b#0", "key")[0])
    assert "outdated by b#0" in rbank("list", "--state", "outdated").out


def test_in_a_terminal_one_key_settles_each(rbank, monkeypatch):
    rbank("bank", stdin=proposals())
    order = [each["content"] for each in rbank("review", "--json").json]
    keyboard = io.StringIO("Reworded.\n")
    keyboard.isatty = lambda: True
    monkeypatch.setattr(sys, "stdin", keyboard)
    monkeypatch.setattr(review, "is_terminal", lambda: True)
    monkeypatch.setattr(typer, "getchar", iter("xawrs").__next__)
    assert run(["review"]) == 0
    assert states() == {order[0]: "live", "Reworded.": "live", order[3]: "proposed"}
