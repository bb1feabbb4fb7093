"""What a search does after a write: it reads only what changed, and answers as a new index would."""

import json
import os
import random
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rbank import Bank, RbankError
from rbank.pool.document import Pool
from rbank.pool.refusals import refusals_of
from rbank.pool.store import open_store
from rbank.retrieve import build, cache, catalogue, recent
from rbank.retrieve.cache import PoolCache
from rbank.retrieve.embedder import BUILT_IN
from rbank.retrieve.indexed_pool import IndexedPool
from rbank.retrieve.retriever import Retriever
from tests.pools import item, line, load, quick, save

LOGIN, THEME, DOCKER = "fix the flaky login test", "add a dark colour scheme", "speed up the docker build"
THINGS = [
    "invoice",
    "camera",
    "garden",
    "kernel",
    "payroll",
    "router",
    "recipe",
    "ticket",
    "wallet",
    "sensor",
]
DEEDS = ["export", "translate", "encrypt", "benchmark", "archive", "resize", "schedule", "audit"]


def retriever():
    return Retriever([open_store("pool.json")])


def contents(query):
    return [lesson.content for hit in retriever().search(query) for lesson in hit.lessons]


def delete_cache():
    shutil.rmtree(os.environ["RBANK_CACHE_DIR"])


@pytest.fixture
def indexed(rbank, monkeypatch):
    """A pool with its indexes. From here on, nothing may parse it whole or update the main index."""
    rbank("bank", stdin=line("login", "Poll.", query=LOGIN) + line("theme", "Use variables.", query=THEME))
    retriever().sync()
    monkeypatch.delattr(build, "build_main")
    monkeypatch.delattr(catalogue, "_list_all")


def test_a_lesson_just_banked_is_found(rbank, indexed):
    rbank("bank", stdin=line("docker", "Cache layers.", query=DOCKER))
    assert contents(DOCKER) == ["Cache layers."]
    rbank("bank", stdin=line("login", "Wait for zorblax_cookie.", query=LOGIN))
    assert contents(LOGIN) == contents("zorblax_cookie") == ["Poll.", "Wait for zorblax_cookie."]
    assert contents(DOCKER) == ["Cache layers."]


def test_a_lesson_just_edited_is_given_only_in_its_new_form(rbank, indexed):
    rbank("edit", "login#0", "Await the cookie.")
    assert (contents(LOGIN), contents(THEME)) == (["Await the cookie."], ["Use variables."])
    Path("pool.json").write_text(Path("pool.json").read_text().replace("Await", "Clear"))
    assert contents(LOGIN) == ["Clear the cookie."]


def test_a_lesson_that_an_editor_removed_is_never_given(indexed):
    pool = load()
    save({**pool, "items": pool["items"][1:]})
    assert [hit.task_id for hit in retriever().search(LOGIN, 5, 0)] == ["theme"]


def test_a_forgotten_lesson_that_a_merge_by_hand_put_back_is_not_given(rbank):
    rbank("bank", stdin=line("login", "Poll.", "Await the cookie.", query=LOGIN))
    items = load()["items"]
    rbank("forget", "login#0")
    save({**load(), "items": items})
    assert contents(LOGIN) == ["Await the cookie."]


def test_a_vote_counts_at_once_and_leaves_the_indexes_alone(rbank, indexed, monkeypatch):
    monkeypatch.delattr(recent, "build_recent")
    rbank("feedback", "login#0", "harmful")
    assert contents(LOGIN) == []


def test_a_search_after_a_write_loads_no_numpy(rbank, indexed):
    rbank("bank", stdin=line("docker", "Cache layers.", query=DOCKER))
    script = f"import sys, rbank; assert rbank.Bank().inject({DOCKER!r}).used; print(*sys.modules)"
    assert "numpy" not in subprocess.check_output([sys.executable, "-c", script], text=True).split()


def test_many_changes_go_into_the_main_index(rbank, monkeypatch):
    monkeypatch.setattr(recent, "MOST_BYTES", 0)
    for task, query in (("login", LOGIN), ("theme", THEME)):
        rbank("bank", stdin=line(task, task, query=query))
        assert contents(query) == [task]
    assert not list(Path(os.environ["RBANK_CACHE_DIR"]).rglob("*.recent"))


def test_a_large_pool_is_ready_for_a_hook_after_forgetting(rbank, monkeypatch):
    rbank("bank", stdin=line("login", "Poll.", query=LOGIN) + line("theme", "Use variables.", query=THEME))
    retriever().sync()
    monkeypatch.setattr(cache, "QUICK_BYTES", 10)
    rbank("forget", "login#0")
    assert not retriever().needs_long_build()


def test_scores_are_those_of_a_new_index_in_a_pool_with_more_tasks_than_are_scored():
    chance = random.Random(0)
    tasks = [f"{deed} the {thing} {chance.choice(THINGS)}" for deed in DEEDS for thing in THINGS]
    items = [item(f"t{at}", f"Advice {at}.", query=task) for at, task in enumerate(tasks)]
    save({"items": items[:70]})
    retriever().sync()
    save({"items": items[5:30] + items[35:]})
    updated = [retriever().search(task) for task in tasks]
    assert list(Path(os.environ["RBANK_CACHE_DIR"]).rglob("*.recent"))
    delete_cache()
    assert updated == [retriever().search(task) for task in tasks]


@pytest.mark.parametrize(
    "spoil",
    [
        lambda data: data[:-20],
        lambda data: data + b"}",
        lambda data: data.replace(b"Poll", b"Po\xffl"),
        lambda data: data.replace(b"},\n    {", b"}\n    {"),
        lambda data: data.replace(b"},\n    {", b"}, 7, {"),
        lambda data: data.replace(b"}\n  ]", b"},\n  ]", 1),
        lambda data: data.rstrip()[:-1] + b', "items": []}',
        lambda data: data.replace(b'"format_version": 2', b'"format_version": 99'),
    ],
)
def test_a_spoilt_pool_is_reported_as_it_is_with_no_cache(rbank, spoil):
    rbank("bank", stdin=line("login", "Poll.", query=LOGIN) + line("theme", "Use variables.", query=THEME))
    retriever().sync()
    Path("pool.json").write_bytes(spoil(Path("pool.json").read_bytes()))
    with pytest.raises(RbankError) as warm:
        Bank().inject(LOGIN)
    delete_cache()
    with pytest.raises(RbankError) as cold:
        Bank().inject(LOGIN)
    assert str(warm.value) == str(cold.value)


records = st.dictionaries(st.sampled_from(["items", "a", '"]', "é"]), st.sampled_from([1, "},{", [{}], "登"]))


@settings(quick, max_examples=40)
@given(st.lists(st.lists(records, max_size=5), min_size=2, max_size=4), st.data())
def test_the_catalogue_follows_any_edit(versions, data):
    def read(pool):
        return [json.loads(pool.text(number)) for number in range(len(pool.digests))]

    kept = PoolCache(Path("pool.json").absolute(), "pool.json", BUILT_IN)
    for items in versions:
        before = data.draw(st.sampled_from([{}, {"name": '"items": [{}'}, {"other": {"items": [{}]}}]))
        indent = data.draw(st.sampled_from([None, 2]))
        text = json.dumps({**before, "items": items}, indent=indent, ensure_ascii=False)
        Path("pool.json").write_text(text, "utf-8")
        assert kept.with_pool(read) == items


def test_refusals_follow_the_newer_lesson_of_an_outdated_one():
    kept = PoolCache(Path("pool.json").absolute(), "pool.json", BUILT_IN)
    newer = {"memory_id": "new#0", "tags": {"lesson_key": "new", "content": "x", "learned_at": "2026-02"}}
    later = {**newer, "tags": {**newer["tags"], "learned_at": "2026-03"}}
    curation = {"marks": {"old": {"state": "outdated", "by": "new"}}}
    save({"items": [newer]})
    assert kept.with_pool(IndexedPool.refused) == {}
    for items, until in (([newer], "2026-02"), ([{}, newer], "2026-02"), ([{}, later], "2026-03")):
        save({"items": items, "curation": curation})
        whole = refusals_of(Pool(Path("pool.json").read_bytes()))
        assert kept.with_pool(IndexedPool.refused) == whole == {"old": until}
