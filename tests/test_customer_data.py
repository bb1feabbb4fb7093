"""A service's errors name its customers. The pool must not, and its lessons must reach the next one."""

import json
import re
from pathlib import Path

import pytest

from rbank import Bank
from tests.made_up_runs import agent, edit, fail, messages, ok, tool, user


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


def test_a_handle_stays_out_of_the_lesson_of_a_run_that_also_writes_a_file():
    refund = {"who": "ann_lee_42"}
    run = messages(
        user("Refund ann_lee_42, and note it down"),
        edit("refunds.md"),
        tool("refund", refund, "Error: ann_lee_42 has no payment method", True),
        tool("refund", {**refund, "method": "card"}),
    )
    (lesson,) = Bank("pool.json").learn(run).added
    assert "<value> has no payment method" in lesson.content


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


def by_shell(name, order):
    email = f"{name.replace(' ', '.')}@mail.example"
    refund = f"shopctl refund {order} --customer '{name}' --notify {email} --card 4111111111111111"
    return messages(
        user(f"hi, i'm {name}, refund order {order} to my card 4111 1111 1111 1111"),
        fail(refund, f"Error: {name} ({email}) must be verified before a refund of {order}"),
        ok(f"shopctl verify {name.replace(' ', '_')} --order={order}"),
        ok(refund),
    )


def test_details_in_lower_case_and_in_commands():
    bank = Bank("pool.json")
    bank.learn(by_shell("ingrid solberg", "W48213"))
    bank.learn(by_shell("tomáš vrba", "77120"))
    assert not re.search(
        "(?i)ingrid|solberg|tomáš|vrba|48213|77120|4111 ?1111|mail.ex", Path("pool.json").read_text()
    )
    error = "Error: bo li (bo@x.example) must be verified before a refund of W10077"
    assert "shopctl verify <value>" in bank.inject(error=error, command="shopctl refund W10077").text


@pytest.mark.parametrize(
    ("typed", "call", "private"),
    [
        ("my name is ingrid", ok("crm open ingrid"), "ingrid"),
        ("this is ingrid solberg here", ok("crm open solberg-x ingrid+solberg"), "ingrid"),
        ("help, ingrid solberg needs a seat", ok("crm customer 'ingrid solberg'"), "solberg"),
        ("ring me on 555-201-7788", ok("dial 5552017788"), "7788"),
        ("my booking is k7q2zp", ok("air cancel K7Q2ZP"), "k7q2zp"),
        ("it's the card ending in 4417", ok("pay charge 4417"), "4417"),
        ("send it to 12 elm road", ok("ship to '12 Elm Road'"), "elm"),
        ("who am i?", [*ok("crm me", '{"last_name": "solberg"}'), *ok("crm open solberg")], "solberg"),
        ("help", ok("crm open --first-name ingrid"), "ingrid"),
        ("help", ok("crm open /people?email=ingrid%40mail.example"), "ingrid"),
    ],
)
def test_each_way_in_which_a_detail_is_given(typed, call, private):
    Bank("pool.json").learn(messages(user(typed), call))
    (episode,) = json.loads(Path("pool.json").read_text())["episodes"]
    assert "<value>" in episode["commands"][-1]
    assert private not in f"{episode['commands']} {episode['task_id'][:-8]}".lower()


def test_neither_the_request_nor_a_models_lesson_names_the_customer():
    reply = "## Title Verify\n## Description D\n## Content Verify Ingrid Solberg before refunding W48213."
    Bank("pool.json").learn(by_shell("ingrid solberg", "W48213"), outcome="success", model=lambda _: reply)
    tags = json.loads(Path("pool.json").read_text())["items"][0]["tags"]
    assert tags["query"] == "hi, i'm <value>, refund order <value> to my card <value>"
    assert tags["content"] == "Verify <value> before refunding <value>."


@pytest.mark.parametrize(
    ("typed", "more", "command"),
    [
        ("i am getting errors, use port 5433", [], "serve --port 5433 --user admin --order asc"),
        ("pay by gift card, at most 500", [], "pay --method 'gift card' --limit 500"),
        ("this is dead code, see ticket 481516", edit(), "lint --name 'dead code' --ticket 481516"),
        ("set it up", [], "npm install left-pad@1.3.0 git@host.example:a/b"),
    ],
)
def test_settings_and_code_are_no_details(typed, more, command):
    Bank("pool.json").learn(messages(user(typed), more, ok(command)))
    assert json.loads(Path("pool.json").read_text())["episodes"][0]["commands"] == [command]


def test_one_detail_for_another_is_no_remedy():
    wrong = fail("shopctl show 48213", "Error: the order cannot be shown")
    turns = user("It is order 48213, or else order 48231"), wrong, ok("shopctl show 48231")
    assert Bank("pool.json").learn(messages(*turns)).added == []
