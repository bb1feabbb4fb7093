"""Whose words are kept, and how much of a task."""

import json
from pathlib import Path

import pytest

from rbank import Bank
from rbank.pool.lessons import LONGEST_TASK, task_id_for
from tests.made_up_runs import agent, fail, messages, ok, save, session, user

CUSTOMER = (
    user("I want to change my flight"),
    agent("Which card shall I charge?"),
    user("No, always use the gift card, not the credit card."),
    agent("Done.\nNoted for next time: Always use the gift card, not the credit card."),
    user("Now update my date of birth to 1961-04-12 in the profile that you hold"),
    fail("profile set", "profile: command not found"),
    ok("npx profile set"),
)
REPLY = "# Memory Item 1\n## Title Check (request 2)\n## Description When.\n## Content Check the date first."
PASTE = "Why does this fail?\n" + "worker retried the item\n" * 5000 + "Is it the queue?"


def test_a_customer_gives_no_rule_and_no_later_task(rbank):
    found = rbank("extract", save("run.json", *CUSTOMER))
    assert [line["query"] for line in found.lines] == ["I want to change my flight"]
    assert "gift card" not in found.out
    assert "1961" not in found.out


def test_with_a_model_a_customers_run_is_one_task(rbank):
    Path("reply.txt").write_text(REPLY)
    run = save("run.json", *CUSTOMER)
    found = rbank("extract", run, "--model-command", "cat reply.txt", "--outcome", "success")
    assert [line["query"] for line in found.lines] == ["I want to change my flight"]
    assert "gift card" not in found.out
    assert "someone else" in rbank("extract", run, "--print-prompt").out
    assert "someone else" not in rbank("extract", run, "--print-prompt", "--trust-user").out


def test_an_owner_is_trusted(rbank):
    assert "gift card" in rbank("extract", session("own", *CUSTOMER)).out
    assert "gift card" in rbank("extract", save("run.json", *CUSTOMER), "--trust-user").out


@pytest.mark.parametrize("trusted", [True, False])
def test_trust_from_python(trusted):
    Bank().learn(messages(*CUSTOMER), trust_user=trusted)
    assert ("gift card" in Path("pool.json").read_text()) is trusted


def test_a_long_task_keeps_its_ends_and_its_id(rbank):
    run = rbank("extract", session("long", user(PASTE), agent("Yes."))).json
    reply = rbank("extract", "-q", PASTE, stdin=REPLY).json
    for line in (run, reply):
        assert len(line["query"]) <= LONGEST_TASK
        assert line["query"].startswith("Why does this fail?")
        assert line["query"].endswith("Is it the queue?")
        assert line["task_id"] == task_id_for(PASTE)


def test_an_imported_task_is_capped_and_known_again(rbank):
    item = {"memory_id": "t#0", "type": "memory_item", "text": "Drain the queue.", "tags": {"query": PASTE}}
    for added in (1, 0):
        assert rbank("bank", "--json", stdin=json.dumps({"items": [item]})).json["added"] == added
    assert Path("pool.json").stat().st_size < 2 * LONGEST_TASK


def test_a_secret_is_masked_before_the_task_is_cut(rbank):
    task = "x " * (LONGEST_TASK // 4 - 8) + "ghp_" + "a1B2c3D4e5" * 4 + " y" * LONGEST_TASK
    assert "ghp_" not in rbank("extract", "-q", task, stdin=REPLY).out
