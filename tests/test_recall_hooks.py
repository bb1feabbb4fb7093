"""What the hooks give at a session's start, at its prompts and after a compaction."""

import os

import pytest

from rbank.hosts.compaction import BRIEFING
from rbank.hosts.events import HANDLERS
from rbank.hosts.hosts import COMPACT, HOSTS, PROMPT, START
from rbank.hosts.session import GIVEN, find_session
from rbank.text.memory_tag import find_markers
from tests.pools import item, load, save

TASK = "fix the flaky login test"
INVITATION = "Noted for next time"


@pytest.fixture(autouse=True)
def banked():
    rule = item("rule", "Use pnpm.", always=True, users_rule=True, project="shop", lesson_key="k1")
    finding = item("finding", "Use tox.", always=True, project="shop-clone", lesson_key="k2")
    save({"items": [rule, finding, item("login", "Poll for it.", query=TASK, lesson_key="k3")]})


def session(host="claude-code", **choices):
    found = find_session(HOSTS[host], {"session_id": "s1", "cwd": os.getcwd()}, "pool.json")
    return found._replace(choices=found.choices._replace(**choices))


def start(using=None, source="startup"):
    return HANDLERS[START](using or session(), {"source": source}).context


def prompt(text, using=None):
    return HANDLERS[PROMPT](using or session(), {"prompt": text}).context


def given(text):
    return [name.removesuffix("#0") for marker in find_markers(text) for name in marker.used]


def test_the_start_gives_all_standing_lessons_and_a_prompt_only_what_is_new():
    text = start()
    assert given(text) == ["rule", "finding"]
    assert INVITATION in text
    assert prompt("bake a cake") == ""
    save({"items": [*load()["items"], item("new", "Use tabs.", always=True)]})
    text = prompt(TASK)
    assert given(text) == ["new", "login"]
    assert INVITATION not in text
    assert prompt(TASK) == ""


def test_a_prompt_gives_the_standing_lessons_if_no_start_did():
    assert given(prompt("yes")) == ["rule", "finding"]


def test_what_had_no_room_at_the_start_does_not_trickle_in():
    save({"items": [item(f"r{at}", f"Rule {at}. " + "Mind this. " * 20, always=True) for at in range(40)]})
    assert "did not fit" in start()
    assert prompt("bake a cake") == ""


@pytest.mark.parametrize("compact", [True, False])
def test_lessons_come_again_after_a_compaction_and_stay_on_record(compact):
    using = session(compact=compact)
    start(using)
    prompt(TASK, using)
    text = start(using, "compact")
    assert given(text) == ["rule", "finding"]
    assert INVITATION in text
    recorded = {key for marker in find_markers("".join(using.listed(GIVEN))) for key in marker.used.values()}
    assert recorded == {"k1", "k2", "k3"}
    assert given(prompt(TASK, using)) == ["login"]


def test_a_host_that_reports_no_compaction_gets_them_with_its_briefing():
    using = session("gemini")
    start(using)
    HANDLERS[COMPACT](using, {"trigger": "manual"})
    using.remember(BRIEFING, "Where we were. " * 500)
    text = prompt("go on", using)
    assert given(text) == ["rule", "finding"]
    assert len(text) <= using.host.limit


def test_the_choices_of_setup_hold():
    assert start(session(inject=False)) == ""
    assert INVITATION not in start(session(learn=False))
    [marker] = find_markers(start(session(holdout=1)))
    assert (list(marker.used), list(marker.withheld)) == (["rule#0"], ["finding#0"])


def test_a_hosts_notice_is_no_task():
    start()
    assert prompt(f"<task-notification>\n<summary>{TASK}</summary>\n</task-notification>") == ""
    assert given(prompt(f"<b>{TASK}</b>")) == ["login"]
