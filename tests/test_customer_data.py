"""A service's errors name its customers. The pool must not, and its lessons must reach the next one."""

import json
from pathlib import Path

import pytest

from rbank import Bank
from tests.made_up_runs import agent, messages, tool, user


def visit(name, born, card):
    email = f"{name.lower().replace(' ', '.')}@mail.example"
    move = {"patient": f"P{card}7", "slot": "morning"}
    return messages(
        user(f"Move my visit to day {card % 28}"),
        agent("Who are you?"),
        user(f"I am {name}, born {born}."),
        tool(
            "find_patient", {"name": name, "dob": born}, f"Error: no patient named {name} born {born}", True
        ),
        tool("find_patient", {"email": email}, "found"),
        tool("move_visit", move, f"Error: {name} ({email}) has an unpaid balance on card {card}", True),
        tool("settle_balance", {"patient": move["patient"]}),
        tool("move_visit", move),
    )


@pytest.fixture
def bank():
    bank = Bank("pool.json")
    bank.learn(visit("Ingrid Solberg", "1984-03-09", 4417), task_type="clinic")
    bank.learn(visit("Tomáš Vrba", "1991-11-30", 9023), task_type="clinic")
    return bank


def test_the_pool_holds_nothing_of_a_customers(bank):
    pool = Path("pool.json").read_text().lower()
    for private in ("ingrid", "solberg", "tomáš", "vrba", "1984-03", "1991-11", "card 4417", "mail.example"):
        assert private not in pool


def test_two_customers_meet_one_obstacle(bank):
    assert [item["tags"]["always"] for item in json.loads(Path("pool.json").read_text())["items"]] == [
        True
    ] * 2


def test_the_lesson_comes_at_the_next_customers_error_and_no_other(bank):
    error = "Error: Bo Li (bo@x.example) has an unpaid balance on card 1111"
    assert "Call `settle_balance` before `move_visit`" in bank.inject(error=error, tool="move_visit").text
    assert not bank.inject(error="Error: Bo Li (bo@x.example) has no visit", tool="move_visit").text


@pytest.mark.parametrize(
    ("error", "stored"),
    [
        ("Error: seat is held by Ayo Bello until 2026-05-01", "Error: seat is held by <value> until #"),
        ("Error: user ann_lee_42 is locked", "Error: user <value> is locked"),
        ("Error: cannot ship to 12 Elm Road", "Error: cannot ship to <value>"),
        ("Error: HTTP 429, at most 1000 in economy", "Error: HTTP 429, at most 1000 in economy"),
        ("Error: Payment Method Not Found", "Error: Payment Method Not Found"),
    ],
)
def test_what_an_episode_keeps_of_an_error(error, stored):
    call = tool("book", {"to": "12 Elm Road", "cabin": "economy"}, error, True)
    Bank("pool.json").learn(messages(user("Book a seat"), agent("Your id?"), user("ann_lee_42"), call))
    assert json.loads(Path("pool.json").read_text())["episodes"][0]["errors"][0]["message"] == stored


def test_chats_that_open_with_one_greeting_are_two_runs():
    bank = Bank("pool.json")
    for request in ("Cancel my boat hire", "Where is my parcel?"):
        bank.learn(messages(user("Hi"), agent("How can I help?"), user(request), agent("One moment.")))
    assert bank.reflect()["episodes_analyzed"] == 2


def test_a_models_lesson_is_tied_to_the_error_without_the_name():
    quote = "no patient named Ingrid Solberg"
    reply = f"## Title Mail\n## Description D\n## Kind error: {quote}\n## Content Search by e-mail."
    bank = Bank("pool.json")
    bank.learn(visit("Ingrid Solberg", "1984-03-09", 4417), outcome="success", model=lambda prompt: reply)
    assert "Solberg" not in Path("pool.json").read_text()
    block = bank.inject(error="Error: no patient named Bo Li born 2001-02-03", tool="find_patient")
    assert "Search by e-mail." in block.text
