"""Message lists that open alike are different runs, unless one has grown from the other."""

import json
from itertools import permutations
from pathlib import Path

import pytest

from rbank import Bank
from tests.made_up_runs import agent, messages, ok, save, user
from tests.pools import load, reply

OPENING = [user("Tidy the repository"), ok("ls", "src")]
SHORT = [*OPENING, ok("make lint")]
GROWN = [*SHORT, ok("make test"), agent("Done.")]
OTHER = [*SHORT, ok("make docs"), ok("make dist"), agent("Done.")]


def calls():
    return sorted(len(episode["actions"]) for episode in load()["episodes"])


@pytest.mark.parametrize("order", list(permutations([SHORT, GROWN, OTHER])))
def test_each_run_counts_once_in_any_order(order):
    for turns in order:
        Bank().learn(messages(*turns))
    assert calls() == [3, 4]
    before = Path("pool.json").read_text()
    for turns in (OPENING, *order):
        Bank().learn(messages(*turns))
    assert Path("pool.json").read_text() == before


def test_files_that_are_read_together(rbank):
    names = [save(f"runs/{at}.json", *turns) for at, turns in enumerate((SHORT, GROWN, OTHER, GROWN))]
    assert rbank("reflect", *names, "--json").json["episodes_analyzed"] == 2
    rbank("bank", stdin=rbank("extract", "runs").out)
    assert calls() == [3, 4]


def test_runs_that_differ_only_in_their_answers():
    for answer in ("It is tidy.", "I could not."):
        Bank().learn(messages(*OPENING, agent(answer)))
    assert calls() == [1, 1]


def test_a_verdict_joins_its_run_and_ends_it():
    Bank().learn(messages(*SHORT))
    Bank().learn(messages(*SHORT), outcome="failure")
    Bank().learn(messages(*GROWN), outcome="success")
    assert [episode["outcome"] for episode in load()["episodes"]] == ["failure", "success"]


def test_a_run_that_has_grown_does_not_bear_out_its_own_rule_twice():
    turns = [*SHORT, agent("Done."), user("From now on, never edit the lock file."), agent("Fine.")]
    Bank().learn(messages(*turns), trust_user=True)
    Bank().learn(messages(*turns, ok("make test")), trust_user=True)
    (episode,), (item,) = load()["episodes"], load()["items"]
    assert item["tags"]["support"] == [episode["id"]]


def test_a_model_reads_each_run_and_each_growth_once():
    prompts = []

    def model(prompt):
        prompts.append(prompt)
        return reply(("Lint", "Lint first."))

    def asked(name, turns):
        prompts.clear()
        if turns:
            save(name, *turns)
        Bank().learn_new(name, model=model)
        return bool(prompts)

    steps = [("a.json", SHORT), ("a.json", OTHER), ("a.json", None), ("b.json", GROWN), ("b.json", None)]
    assert [asked(*step) for step in steps] == [True, True, False, True, False]
    assert calls() == [3, 4]


def test_an_episode_that_was_banked_under_its_opening_alone_is_updated():
    Bank().learn(messages(*OPENING))
    pool = load()
    del pool["episodes"][0]["course"]
    Path("pool.json").write_text(json.dumps(pool))
    Bank().learn(messages(*GROWN))
    assert calls() == [3]


def test_pools_with_runs_that_open_alike_merge_without_loss():
    Bank().learn(messages(*GROWN))
    Bank("other.json").learn(messages(*OTHER))
    Bank().merge("other.json")
    assert calls() == [3, 4]


def test_runs_that_the_caller_names_apart_stay_apart():
    for id in ("run-0000000a", "run-0000000b"):
        Bank().learn(messages(*SHORT), id=id)
    assert calls() == [2, 2]
