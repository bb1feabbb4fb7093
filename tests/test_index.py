import json
import math
import os
import shutil
import stat
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rbank.pool.store import open_store
from rbank.retrieve import cache
from rbank.retrieve.embedder import BUILT_IN
from rbank.retrieve.postings import postings_of
from rbank.retrieve.retriever import Retriever, purge_indexes
from rbank.retrieve.word_vectors import StaticEmbedder
from rbank.retrieve.words import terms
from tests.pools import line, load, quick, save, start

LOGIN, THEME = "fix the flaky login test", "add a dark colour scheme"
PIECES = [
    "login",
    "tests",
    "docker",
    "a_b",
    "登录",
    "テスト",
    "é",
    "\ud83d",
    "x" * 30,
    "17",
    " ",
    ". ",
    "\n",
    "{",
]
texts = st.lists(st.sampled_from(PIECES) | st.text(max_size=5), max_size=25).map("".join)


def item(task, query, content="Advice."):
    tags = {"query": query, "content": content}
    return {"memory_id": f"{task}#0", "type": "memory_item", "text": "", "tags": tags}


def retriever():
    return Retriever([open_store("pool.json")])


def found(query, using=None):
    return [hit.task_id for hit in (using or retriever()).search(query)]


def index_file():
    [path] = Path(os.environ["RBANK_CACHE_DIR"]).rglob("*.index")
    return path


def cached_files():
    return {path.name: path.read_bytes() for path in index_file().parent.iterdir()}


@settings(quick, max_examples=40)
@given(st.lists(st.builds(item, st.sampled_from("abc"), texts, texts), min_size=1, max_size=6), st.data())
def test_an_updated_index_is_the_rebuilt_one(items, data):
    for _ in range(3):
        save({"items": data.draw(st.lists(st.sampled_from(items), max_size=8))})
        query = data.draw(texts)
        answer = retriever().search(query, 5, 0)
        retriever().sync()
        updated = cached_files()
        shutil.rmtree(index_file().parent)
        assert retriever().search(query, 5, 0) == answer
        retriever().sync()
        assert cached_files().items() <= updated.items()


@quick
@given(st.lists(texts | st.text(), max_size=4))
def test_building_and_searching_read_a_text_alike(samples):
    postings = postings_of(samples, list(range(len(samples)))).tolist()
    assert postings == sorted(term << 32 | at for at, text in enumerate(samples) for term in terms(text))
    in_bulk = [vector for block in BUILT_IN.embed_many(samples) for vector in block]
    assert np.allclose(in_bulk, BUILT_IN.embed(samples), atol=1e-3)


def test_only_new_tasks_are_embedded(rbank, monkeypatch):
    rbank("bank", stdin=line("login", "Poll.", query=LOGIN))
    retriever().sync()
    embedded, embed = [], StaticEmbedder.embed_many
    monkeypatch.setattr(
        StaticEmbedder, "embed_many", lambda self, new: embed(self, embedded.extend(new) or new)
    )
    rbank("bank", stdin=line("theme", "Use variables.", query=THEME) + line("login", "Retry.", query=LOGIN))
    retriever().sync()
    assert found(THEME) == ["theme"]
    assert embedded == [THEME]


@pytest.mark.parametrize("pause", [0, 0.05])
def test_follows_an_edit_that_keeps_size_and_time(pause):
    save({"items": [item("t", LOGIN)]})
    kept, before = retriever(), os.stat("pool.json")
    for _ in range(3):
        assert found(LOGIN, kept) == ["t"]
        time.sleep(pause)
    save({"items": [item("t", THEME)]})
    os.utime("pool.json", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert os.stat("pool.json").st_size == before.st_size
    assert (found(THEME, kept), found(LOGIN)) == (["t"], [])


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: bytes(len(data)),
        lambda data: data[:-300] + b"\xff" * 300,
        lambda data: data.replace(b"items_", b"other_"),
    ],
)
def test_a_damaged_index_heals(damage):
    save({"items": [item("t", LOGIN)]})
    kept = retriever()
    for _ in range(2):
        kept.sync()
        time.sleep(0.03)
    sound = index_file().read_bytes()
    index_file().write_bytes(damage(sound))
    assert not kept.needs_long_build()
    assert found(LOGIN, kept) == ["t"]
    assert index_file().read_bytes() == sound


def test_an_unwritable_cache_costs_speed_only(monkeypatch):
    Path("file").touch()
    monkeypatch.setenv("RBANK_CACHE_DIR", "file/cache")
    kept = retriever()
    for query in (LOGIN, THEME):
        save({"items": [item(query, query)]})
        assert found(query, kept) == found(query, kept) == [query]
    purge_indexes(open_store("pool.json"))


def test_the_cache_is_private_and_forgetting_leaves_no_trace_in_it(rbank):
    rbank("bank", stdin=line("login", "Poll.", query=LOGIN))
    retriever().sync()
    rbank("bank", stdin=line("theme", "Use variables.", query=THEME) + line("login", "Wait.", query=LOGIN))
    assert found(THEME) == ["theme"]
    index_file().with_name("of-another-embedder").touch()
    assert os.name != "posix" or stat.S_IMODE(index_file().stat().st_mode) == 0o600
    rbank("forget", "login#0", "login#1")
    left = cached_files()
    assert (found(LOGIN), found(THEME)) == ([], ["theme"])
    shutil.rmtree(index_file().parent)
    retriever().sync()
    assert cached_files() == left


def test_a_long_build_is_foreseen_and_reports_progress(monkeypatch):
    monkeypatch.setattr(cache, "QUICK_BYTES", 1000)
    save({"items": [item(at, f"task {at}") for at in range(600)]})
    assert retriever().needs_long_build()
    shares = []
    retriever().sync(lambda done, total: shares.append(done / total))
    assert shares == sorted(shares) and len(shares) > 2 and shares[-1] == 1
    assert not retriever().needs_long_build()


@pytest.mark.parametrize(
    "write",
    [
        lambda pool: json.dumps(pool, separators=(",", ":")).encode(),
        lambda pool: json.dumps(pool, indent="\t").replace("\n", "\r\n").encode(),
        lambda pool: json.dumps(pool, ensure_ascii=False).encode("utf-8-sig"),
        lambda pool: json.dumps(pool, ensure_ascii=False).encode("utf-16"),
        lambda pool: json.dumps({"notes": [{"items": "{"}], **pool}).encode(),
        lambda pool: json.dumps({"items": [{"tags": {"score": math.nan}}, *pool["items"]]}).encode(),
    ],
)
def test_any_way_of_saving_a_pool_gives_the_same_hits(rbank, write):
    rbank("bank", stdin=line("theme", "Café {}.", query=THEME) + line("login", "轮询。", query=LOGIN))
    expected = retriever().search(LOGIN, 2, 0)
    Path("pool.json").write_bytes(write(load()))
    kept = retriever()
    assert kept.search(LOGIN, 2, 0) == kept.search(LOGIN, 2, 0) == retriever().search(LOGIN, 2, 0) == expected


def test_threads_and_processes_search_while_others_write(rbank):
    rbank("bank", stdin=line("login", "Poll.", query=LOGIN))
    writers = [start("bank", stdin=line(f"w{at}", "Advice.", query=f"{THEME} {at}")) for at in range(3)]
    readers = [start("inject", stdin=LOGIN) for _ in range(3)]
    kept = retriever()

    def search_until_written(_):
        while any(writer.poll() is None for writer in writers):
            assert found(LOGIN, kept) == ["login"]
            time.sleep(0.005)
        return len(kept.search(THEME, 9))

    with ThreadPoolExecutor(3) as threads:
        assert list(threads.map(search_until_written, range(3))) == [3] * 3
    assert all("Poll." in reader.communicate()[0] for reader in readers)
    for writer in writers:
        writer.communicate()
        assert writer.returncode == 0
